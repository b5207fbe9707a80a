#include "util/hist/sort.h"

#include "util/base/choice.h"
#include "util/event/formats.h"
#include "util/hist/memory-keys.h"
#include "util/hist/syscall-keys.h"
#include "util/hist/tables.h"
#include "util/runtime/runtime.h"
#include "util/sched/histogram.h"

void key_source__exit(struct key_source *source)
{
	strbuf__exit(&source->scratch);
	formats__delete(source->formats);
}

void sort_key__format_string(const struct key_source *source, u64 value, struct strbuf *out)
{
	strbuf__puts(out, interner__str(source->strings, (u32)value));
}

u64 key_source__take_scratch(struct key_source *source)
{
	u32 id = interner__add_str(source->strings, strbuf__str(&source->scratch));

	source->scratch.count = 0;
	return id;
}

static u64 rank_by_value(const struct key_source *source, u64 value, bool as_tie_break)
{
	return value;
}

static u64 extract_comm(const struct sample_view *view)
{
	return task_view__comm(view->task, view->sample->tid);
}

static u64 extract_pid(const struct sample_view *view)
{
	s32 pid = view->sample->pid;
	struct task_view leader = machine__view(view->task->machine, pid, pid, view->task->when);

	return (u64)(u32)pid << 32 | task_view__comm(&leader, pid);
}

static u64 extract_tid(const struct sample_view *view)
{
	return (u64)(u32)view->sample->tid << 32 | extract_comm(view);
}

/* The comm is the value's low half. */
static u64 resolve_comm(struct key_source *source, const struct extracted *field)
{
	struct comm_buffer buffer;
	const char *comm = machine__comm(source->machine, (comm_ref)field->value, &buffer);

	return (field->value & ~(u64)UINT32_MAX) | interner__add_str(source->strings, comm);
}

static void format_task(const struct key_source *source, u64 value, struct strbuf *out)
{
	strbuf__printf(out, "%7d:", (s32)(value >> 32));
	sort_key__format_string(source, value, out);
}

static u64 extract_program(const struct sample_view *view)
{
	return (u64)(view->task->space ? view->task->space->program : 0) << 32 |
	       (u32)extract_pid(view);
}

static u64 resolve_arguments(struct key_source *source, const struct extracted *field)
{
	const char *arguments = machine__arguments(source->machine, (u32)(field->value >> 32));
	struct comm_buffer buffer;

	if (arguments)
		text__append_printable(&source->scratch, arguments);
	else
		strbuf__printf(&source->scratch, "%s [arguments unknown]",
			       machine__comm(source->machine, (comm_ref)field->value, &buffer));
	return key_source__take_scratch(source);
}

#define NO_WAKER ((u64)NO_TASK << 32)

enum {
	WAS_PREEMPTED = NR_WAKER_KINDS,
	WAS_RUNNING,
	WAS_OUTSIDE /* prof's pid namespace */
};

/* For a thread as the key `tid` has it. Anything else is NO_WAKER with its kind. */
static u64 extract_waker(const struct sample_view *view)
{
	const struct sample *sample = view->sample;
	struct waker waker = view->wait ? view->wait->waker : (struct waker){ 0 };

	if (event__has_wakeups(sample->event))
		waker = (struct waker){ .kind = wakeup__decode(sample).kind,
					.pid = sample->pid,
					.tid = sample->tid };
	else if (!event__is_blocked(sample->event))
		return NO_WAKER | (event__is_off_cpu(sample->event) ? WAS_PREEMPTED : WAS_RUNNING);
	if (waker.kind != WAKER_THREAD || waker.tid <= 0)
		return NO_WAKER | (waker.kind == WAKER_THREAD ? WAS_OUTSIDE : waker.kind);

	struct task_view task = machine__view(view->task->machine, waker.pid, waker.tid,
					      waker.time_ns ?: view->task->when);

	return (u64)waker.tid << 32 | task_view__comm(&task, waker.tid);
}

static u64 resolve_waker(struct key_source *source, const struct extracted *field)
{
	return field->value >= NO_WAKER ? field->value : resolve_comm(source, field);
}

static void format_waker(const struct key_source *source, u64 value, struct strbuf *out)
{
	u32 kind = (u32)value;

	if (value < NO_WAKER)
		format_task(source, value, out);
	else
		strbuf__puts(out, kind == WAS_PREEMPTED ? "[preempted]"
				  : kind == WAS_RUNNING ? "[running]"
				  : kind == WAS_OUTSIDE ? "[outside the container]"
							: waker_kind__name(kind));
}

static u64 extract_cpu(const struct sample_view *view)
{
	return (u32)view->sample->cpu;
}

struct task_fields task_fields__of(const struct tally_layout *layout, const u64 *tuple)
{
	struct task_fields task = { 0 };

	for (size_t i = 0; i < layout->fields.count; i++) {
		const struct sort_key *key = layout->fields.data[i];

		if (key->extract == extract_comm) {
			task.comm = (u32)tuple[i];
		} else if (key->extract == extract_pid) {
			task.pid = (s32)(tuple[i] >> 32);
			task.process_comm = (u32)tuple[i];
		} else if (key->extract == extract_tid) {
			task.tid = (s32)(tuple[i] >> 32);
		} else if (key->extract == extract_cpu) {
			task.cpu = (s32)tuple[i];
		}
	}
	return task;
}

static void format_cpu(const struct key_source *source, u64 value, struct strbuf *out)
{
	strbuf__printf(out, "%03d", (s32)value);
}

static u64 extract_time(const struct sample_view *view)
{
	/* A wait may end on the edge of its slice. */
	u64 time_ns = view->sample->time_ns - (view->wait ? 1 : 0);

	return time_ns - time_ns % view->slice_ns;
}

static void format_time(const struct key_source *source, u64 value, struct strbuf *out)
{
	if (source->options.shows_ns)
		strbuf__fixed_point(out, value, 9, 0);
	else
		strbuf__seconds(out, value, 0);
}

static u64 extract_payload(const struct sample_view *view)
{
	return tuple__add_bytes(view->tuple, view->sample->raw, view->sample->raw_size);
}

static u64 resolve_payload(struct key_source *source, const struct extracted *field)
{
	struct cursor payload = tuple__bytes(field->tuple, field->value);
	struct sample sample = { .event = field->event,
				 .raw = payload.at,
				 .raw_size = cursor__left(&payload) };

	if (sample.raw_size) {
		source->formats = source->formats ?: formats__new(source->machine->objects->header);
		formats__print(source->formats, &sample, &source->scratch);
	}
	return key_source__take_scratch(source);
}

static u64 object_value(struct key_source *source, const struct context *context, u32 site)
{
	return interner__add_str(source->strings,
				 function__object_name(names__function_at(source->names, site)));
}

static u64 rank_object(const struct key_source *source, u64 value, bool as_tie_break)
{
	return text__equal(interner__str(source->strings, (u32)value), UNKNOWN_NAME);
}

static u64 function_value(struct key_source *source, const struct context *context, u32 site)
{
	return names__site(source->names, site)->function;
}

static void format_function(const struct key_source *source, u64 value, struct strbuf *out)
{
	const struct function *function = names__function(source->names, (u32)value);

	strbuf__puts(out, object__is_kernel(function->object) ? "[k] " : "[.] ");
	function__format(function, out);
}

/* Functions of one name are ordered by object and address, which is deterministic. */
static u64 rank_function(const struct key_source *source, u64 value, bool as_tie_break)
{
	const struct function *function = names__function(source->names, (u32)value);

	return as_tie_break ? (u64)function->object->id << 44 ^ function->start : 0;
}

/* A name that holds across builds: without what compilers add to copies, and with no address. */
static u64 name_value(struct key_source *source, const struct context *context, u32 site)
{
	static const char *const additions[] = { ".constprop.", ".isra.",     ".part.", ".cold",
						 ".llvm.",	".lto_priv.", "@@" };
	const struct function *function = names__function_at(source->names, site);
	const char *name = function->name;

	if (!function->is_named && !function->is_mark) {
		strbuf__printf(&source->scratch, "[unnamed in %s]",
			       function->object->operations->goes_by_name ? "JIT code"
									  : function->object->name);
		return key_source__take_scratch(source);
	}
	strbuf__puts(&source->scratch, name);
	if (function->definition.file)
		return key_source__take_scratch(source);
	array__for_each(addition, additions)
		if (strstr(name, *addition))
			source->scratch.count = MIN(source->scratch.count,
						    (size_t)(strstr(name, *addition) - name));
	runtimes__generalize_name(&source->scratch);
	return key_source__take_scratch(source);
}

static void format_file(const struct key_source *source, u32 file, struct strbuf *out)
{
	const char *path =
		file == NO_ID ? UNKNOWN_NAME : interner__str(&source->names->files, file);

	text__append_printable(out, source->options.full_paths ? path : lbasename(path));
}

static u64 line_value(struct key_source *source, const struct context *context, u32 id)
{
	const struct site *site = names__site(source->names, id);

	if (site->file != NO_ID && source->options.full_paths) {
		format_file(source, site->file, &source->scratch);
		strbuf__printf(&source->scratch, ":%" PRIu64, site->line);
	} else {
		names__format_line(source->names, site, &source->scratch);
	}
	return key_source__take_scratch(source);
}

static u64 file_value(struct key_source *source, const struct context *context, u32 site)
{
	format_file(source, names__site(source->names, site)->file, &source->scratch);
	return key_source__take_scratch(source);
}

static u64 tier_value(struct key_source *source, const struct context *context, u32 site)
{
	static const char *const names[NR_TIERS] = {
		[TIER_UNKNOWN] = "-",		[TIER_INTERPRETED] = "interpreted",
		[TIER_BASELINE] = "baseline",	[TIER_MIDDLE] = "middle",
		[TIER_OPTIMIZED] = "optimized", [TIER_INLINED] = "inlined",
		[TIER_STUB] = "stub",
	};
	u64 tier = names__site(source->names, site)->tier;

	return interner__add_str(source->strings, names[tier < NR_TIERS ? tier : TIER_UNKNOWN]);
}

static u64 size_value(struct key_source *source, const struct context *context, u32 site)
{
	const struct function *function = names__function_at(source->names, site);

	return function->end - function->start;
}

static u64 parent_value(struct key_source *source, const struct context *context, u32 site)
{
	return interner__add_str(source->strings,
				 context->parent == NO_ID
					 ? "[other]"
					 : names__function(source->names, context->parent)->name);
}

const char *context__state(const struct context *context, const struct event_table *events)
{
	const struct event *event = events->data[context->event];

	if (!event__is_off_cpu(event))
		return "running";
	return context->is_idle ? IDLE_STATE : event->name + strlen(OFF_CPU_PREFIX);
}

static u64 state_value(struct key_source *source, const struct context *context, u32 site)
{
	return interner__add_str(
		source->strings,
		context__state(context, &source->machine->objects->header->events));
}

static u64 extract_wait_count(const struct sample_view *view)
{
	if (!view->wait)
		return event__is_off_cpu(view->sample->event);
	if (!wait__is_sum(view->wait))
		return view->clips_waits ? 1 : view->wait->nr_ended;
	/* Its stack was picked by length, and so stands for as many waits of that length as fit. */
	if (!view->rows_are_tasks)
		return (view->sample->period + view->wait->picked_ns / 2) / view->wait->picked_ns;

	double share =
		(double)view->sample->period / (double)(view->wait->end_ns - view->wait->start_ns);

	return (u64)(view->wait->nr_ended * share + 0.5);
}

static u64 extract_wait_time(const struct sample_view *view)
{
	return event__is_off_cpu(view->sample->event) ? view->sample->period : 0;
}

/* That of the whole wait so far, if it was recorded in parts. */
static u64 extract_wait_length(const struct sample_view *view)
{
	if (!view->wait)
		return 0;
	if (wait__is_sum(view->wait))
		return view->wait->picked_ns;
	return view->clips_waits ? view->sample->period : view->wait->end_ns - view->wait->since_ns;
}

static u64 extract_wait_bucket(const struct sample_view *view)
{
	return extract_wait_count(view) ? histogram__round_down(extract_wait_length(view)) : 0;
}

static u64 extract_heap_bytes(const struct sample_view *view)
{
	return view->heap ? view->heap->of[HEAP_BYTES] : 0;
}

static u64 extract_heap_count(const struct sample_view *view)
{
	return view->heap ? view->heap->of[HEAP_COUNT] : 0;
}

static u64 extract_prediction(const struct sample_view *view)
{
	u64 flags = view->branch->flags;

	return flags & BRANCH_PREDICTED ?: flags & BRANCH_MISPREDICTED;
}

static void format_prediction(const struct key_source *source, u64 value, struct strbuf *out)
{
	strbuf__puts(out, value == BRANCH_PREDICTED ? "N" : value ? "Y" : "N/A");
}

static u64 extract_cycles(const struct sample_view *view)
{
	return branch__cycles(view->branch);
}

static void format_number(const struct key_source *source, u64 value, struct strbuf *out)
{
	if (value)
		strbuf__printf(out, "%" PRIu64, value);
	else
		strbuf__putc(out, '-');
}

#define OBJECT_KEY .value = object_value, .format = sort_key__format_string, .rank = rank_object
#define FUNCTION_KEY .value = function_value, .format = format_function, .rank = rank_function
#define LINE_KEY \
	.value = line_value, .format = sort_key__format_string, .needs_details = DETAIL_LINES
#define FROM .is_for_branches = true
#define TO .is_for_branches = true, .at_target = true
#define OF_WAITS .needs_waits = true, .covers_callees = true
#define OF_HEAP .measure = MEASURE_SUM, .needs_heap = true, .covers_callees = true

static const struct sort_key wait_bucket = { .extract = extract_wait_bucket };

static const struct sort_key general_keys[] = {
	{ .name = "overhead", .alias = "self", .title = "Overhead", .measure = MEASURE_SELF },
	{ .name = "overhead_children",
	  .alias = "children",
	  .title = "Children",
	  .measure = MEASURE_CHILDREN },
	{ .name = "overhead_sys", .title = "sys", .measure = MEASURE_KERNEL },
	{ .name = "overhead_us", .title = "usr", .measure = MEASURE_USER },
	{ .name = "sample", .alias = "samples", .title = "Samples", .measure = MEASURE_SAMPLES },
	{ .name = "period", .title = "Period", .measure = MEASURE_PERIOD },
	{ .name = "waited",
	  .title = "Waited (ms)",
	  .measure = MEASURE_SUM,
	  .extract = extract_wait_time,
	  .is_duration = true,
	  OF_WAITS },
	{ .name = "count",
	  .alias = "waits",
	  .title = "Waits",
	  .measure = MEASURE_SUM,
	  .extract = extract_wait_count,
	  OF_WAITS },
	{ .name = "longest",
	  .alias = "max",
	  .title = "Longest (ms)",
	  .measure = MEASURE_MAXIMUM,
	  .extract = extract_wait_length,
	  .is_duration = true,
	  OF_WAITS },
	{ .name = "p99",
	  .title = "p99 (ms)",
	  .measure = MEASURE_P99,
	  .extract = extract_wait_length,
	  .bucket = &wait_bucket,
	  .is_duration = true,
	  OF_WAITS },
	{ .name = "bytes",
	  .title = "Bytes",
	  .extract = extract_heap_bytes,
	  .is_size = true,
	  OF_HEAP },
	{ .name = "allocations",
	  .alias = "allocs",
	  .title = "Allocations",
	  .extract = extract_heap_count,
	  OF_HEAP },
	{ .name = "comm",
	  .alias = "command",
	  .title = "Command",
	  .extract = extract_comm,
	  .is_of_task = true,
	  .resolve = resolve_comm,
	  .format = sort_key__format_string },
	{ .name = "pid",
	  .alias = "tgid",
	  .title = "    Pid:Command",
	  .extract = extract_pid,
	  .is_of_task = true,
	  .resolve = resolve_comm,
	  .format = format_task },
	{ .name = "tid",
	  .alias = "thread",
	  .title = "    Tid:Command",
	  .extract = extract_tid,
	  .is_of_task = true,
	  .resolve = resolve_comm,
	  .format = format_task },
	{ .name = "args",
	  .title = "Arguments",
	  .extract = extract_program,
	  .is_of_task = true,
	  .resolve = resolve_arguments,
	  .format = sort_key__format_string },
	{ .name = "waker",
	  .title = "    Tid:Waker",
	  .extract = extract_waker,
	  .resolve = resolve_waker,
	  .format = format_waker,
	  .needs_waits = true,
	  .needs_wakers = true },
	{ .name = "cpu",
	  .title = "CPU",
	  .extract = extract_cpu,
	  .format = format_cpu,
	  .rank = rank_by_value },
	{ .name = "time",
	  .title = "Time",
	  .extract = extract_time,
	  .is_of_task = true,
	  .format = format_time,
	  .rank = rank_by_value,
	  .needs_sample_type = PERF_SAMPLE_TIME },
	{ .name = "trace",
	  .title = "Trace output",
	  .extract = extract_payload,
	  .resolve = resolve_payload,
	  .format = sort_key__format_string,
	  .needs_sample_type = PERF_SAMPLE_RAW },
	{ .name = "dso", .title = "Shared Object", OBJECT_KEY },
	{ .name = "sym", .alias = "symbol", .title = "Symbol", FUNCTION_KEY },
	{ .name = "name",
	  .title = "Function",
	  .value = name_value,
	  .format = sort_key__format_string },
	{ .name = "symbol_size",
	  .title = "Symbol size",
	  .value = size_value,
	  .format = format_number,
	  .rank = rank_by_value },
	{ .name = "srcline", .title = "Source:Line", LINE_KEY },
	{ .name = "srcfile",
	  .title = "Source File",
	  .value = file_value,
	  .format = sort_key__format_string,
	  .needs_details = DETAIL_LINES },
	{ .name = "tier",
	  .title = "Tier",
	  .value = tier_value,
	  .format = sort_key__format_string,
	  .needs_details = DETAIL_TIERS },
	{ .name = "parent",
	  .title = "Parent symbol",
	  .value = parent_value,
	  .format = sort_key__format_string },
	{ .name = "state",
	  .title = "State",
	  .value = state_value,
	  .format = sort_key__format_string },
	{ .name = "dso_from", .title = "Source Shared Object", OBJECT_KEY, FROM },
	{ .name = "dso_to", .title = "Target Shared Object", OBJECT_KEY, TO },
	{ .name = "symbol_from",
	  .alias = "sym_from",
	  .title = "Source Symbol",
	  FUNCTION_KEY,
	  FROM },
	{ .name = "symbol_to", .alias = "sym_to", .title = "Target Symbol", FUNCTION_KEY, TO },
	{ .name = "srcline_from", .title = "From Source:Line", LINE_KEY, FROM },
	{ .name = "srcline_to", .title = "To Source:Line", LINE_KEY, TO },
	{ .name = "mispredict",
	  .title = "Branch Mispredicted",
	  .extract = extract_prediction,
	  .format = format_prediction,
	  FROM },
	{ .name = "cycles",
	  .title = "Basic Block Cycles",
	  .extract = extract_cycles,
	  .format = format_number,
	  .rank = rank_by_value,
	  FROM },
	{ 0 },
};

static const struct sort_key *const key_tables[] = { general_keys, memory_keys, syscall_keys };

#define for_each_key(key)                   \
	array__for_each(table_, key_tables) \
		for (const struct sort_key *key = *table_; key->name; key++)

const struct sort_key *sort_key__named(const char *name)
{
	for_each_key(key)
		if (strcasecmp(name, key->name) == 0 ||
		    (key->alias && strcasecmp(name, key->alias) == 0))
			return key;
	return NULL;
}

ssize_t sort_keys__find(const sort_keys *keys, const struct sort_key *key)
{
	vector__for_each(listed, keys)
		if (*listed == key)
			return (ssize_t)vector__index(keys, listed);
	return -1;
}

void sort_keys__add(sort_keys *keys, const struct sort_key *key)
{
	if (sort_keys__find(keys, key) < 0)
		vector__push(keys, key);
}

/* What to use in place of a key that only perf has, or NULL. */
static const char *stand_in_for(const char *name)
{
	static const struct lacked_words lacked[] = {
		{ .words = "addr symoff addr_from addr_to",
		  .instead = "Use srcline, or `prof annotate` for instructions." },
		{ .words = "socket", .instead = "Use cpu, or choose a socket's CPUs with --cpu." },
		{ .words = "cgroup cgroup_id",
		  .instead = "Record one cgroup with -G, or use pid." },
		{ .words = "comm_nodigit dso_size", .instead = "Use comm, pid or dso." },
		{ .words = "latency latency_children parallelism",
		  .instead = "`prof flame` shows the threads along time." },
		{ .words = "overhead_guest_sys overhead_guest_us",
		  .instead = "prof does not look into guests: run it inside." },
		{ .words =
			  "abort in_tx transaction ipc_lbr ipc_null simd callchain_branch_predicted callchain_branch_abort callchain_branch_cycles",
		  .instead = "Of a branch's flags, prof shows mispredict and cycles." },
		{ .words =
			  "weight1 weight2 weight3 ins_lat retire_lat local_retire_lat p_stage_cyc local_p_stage_cyc",
		  .instead =
			  "Use weight, local_weight or local_ins_lat. `prof script -F +weight` has all parts." },
		{ .words = "cache memory dtlb", .instead = "Use mem or tlb." },
		{ .words =
			  "dcacheline symbol_iaddr data_page_size code_page_size type typeoff typecln",
		  .instead = "Use symbol_daddr, variable or dso_daddr." },
		{ 0 },
	};

	return lacked_words__advice(lacked, " ", name);
}

static struct error *unknown_key(const char *name)
{
	const char *instead = stand_in_for(name);
	SCOPED(strlist) names = { 0 };
	SCOPED(strbuf) listing = { 0 };

	if (instead)
		return error__remedy(error__usage("prof does not have perf's sort key '%s'", name),
				     "%s", instead);
	for_each_key(key) {
		strlist__add(&names, key->name);
		strbuf__join(&listing, ", ", key->name);
	}
	return text__suggest(error__remedy(error__usage("there is no sort key '%s'", name),
					   "The keys are: %s.", strbuf__str(&listing)),
			     name, &names);
}

struct error *sort_keys__parse(sort_keys *keys, const char *list)
{
	SCOPED(strlist) names = { 0 };

	strlist__split(&names, list, ", ");
	vector__for_each(name, &names) {
		const struct sort_key *key = sort_key__named(*name);

		if (!key)
			return unknown_key(*name);
		sort_keys__add(keys, key);
	}
	return NULL;
}
