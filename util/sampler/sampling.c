#include "util/sampler/sampling.h"

#include "arch/arch.h"
#include "util/base/choice.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/event/parse.h"
#include "util/event/trial.h"
#include "util/probe/placing.h"

enum {
	DEFAULT_FREQUENCY = 4000,
	/* Copying and unwinding a stack costs more. An odd rate keeps out of step with timers. */
	DEFAULT_UNWINDING_FREQUENCY = 999,
	DEFAULT_COPIED_STACK = 8 * KIB,
};

struct error *stack_options__parse(struct stack_options *options, const char *text)
{
	size_t length = strcspn(text, ","), method;
	AUTO_FREE char *name = xstrndup(text, length);

	/* In the order of the enum. */
	TRY(choice__find("method", "no unwind fp dwarf lbr", name, &method));
	*options = (struct stack_options){ .method = method };
	if (text[length])
		TRY(number__parse_size(text + length + 1, &options->size));
	if (options->size > LARGEST_STACK || (text[length] && !options->size))
		return error__usage("the size must be from 1 to %d", LARGEST_STACK);
	return NULL;
}

struct error *branch_filter__parse(u64 *type, const char *text)
{
	/* In the order of the bits. */
	static const char all[] =
		"u k hv any any_call any_ret ind_call abort_tx in_tx no_tx cond stack ind_jmp call no_flags no_cycles save_type hw_index priv";
	SCOPED(strlist) asked = { 0 };

	strlist__split(&asked, text, ",");
	vector__for_each(name, &asked) {
		size_t bit;

		TRY(choice__find("branch filter", all, *name, &bit));
		*type |= BIT(bit);
	}
	if (!(*type & ~(u64)PERF_SAMPLE_BRANCH_PLM_ALL))
		*type |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

struct error *clock_id__parse(const char *text, clockid_t *id)
{
	static const struct {
		const char *name, *alias;
		clockid_t id;
	} clocks[] = {
		{ "monotonic", "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", "real", CLOCK_REALTIME },
		{ "boottime", "boot", CLOCK_BOOTTIME },
		{ "tai", "tai", CLOCK_TAI },
	};
	const char *name =
		strncasecmp(text, "CLOCK_", strlen("CLOCK_")) == 0 ? text + strlen("CLOCK_") : text;

	array__for_each(clock, clocks) {
		AUTO_FREE char *number = format_new("%d", clock->id);

		if (strcasecmp(name, clock->name) == 0 || strcasecmp(name, clock->alias) == 0 ||
		    text__equal(name, number)) {
			*id = clock->id;
			return NULL;
		}
	}
	return error__usage(
		"'%s' is not the clock monotonic, monotonic_raw, realtime, boottime or tai", text);
}

u64 sampling__highest_frequency(void)
{
	return (u64)file__read_number("/proc/sys/kernel/perf_event_max_sample_rate",
				      DEFAULT_FREQUENCY);
}

static u64 allowed_frequency(u64 wanted)
{
	u64 most = sampling__highest_frequency();

	if (wanted > most && wanted != FREQUENCY_MAX)
		notice("sampling at %" PRIu64
		       " Hz, which is all that kernel.perf_event_max_sample_rate allows",
		       most);
	return MIN(wanted, most);
}

static bool fires_per_occurrence(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
}

static void set_rate(struct evsel *evsel, const struct sampling_options *options)
{
	struct perf_event_attr *attr = &evsel->attr;
	u64 usual = options->stacks.method == STACKS_UNWOUND ? DEFAULT_UNWINDING_FREQUENCY
							     : DEFAULT_FREQUENCY;

	if (!evsel->has_own_period) {
		attr->freq =
			!options->period && (options->frequency || !fires_per_occurrence(attr));
		attr->sample_period = attr->freq ? options->frequency ?: usual : options->period ?: 1;
	}
	if (attr->freq)
		attr->sample_freq = allowed_frequency(attr->sample_freq);
	/* In a group that is read, only the leader samples. */
	if (options->no_samples || (evsel->leader && evsel->leader->reads_counters))
		attr->sample_period = attr->freq = 0;
	/* With this and a fixed period, every occurrence of a software event would be sampled. */
	if (attr->freq || attr->sample_period <= 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void set_stacks(struct perf_event_attr *attr, const struct stack_options *stacks,
		       const struct arch *arch)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (stacks->method == STACKS_FRAME_POINTERS) {
		attr->sample_max_stack = (u16)MIN(
			stacks->size,
			(u64)file__read_number("/proc/sys/kernel/perf_event_max_stack", 0));
	} else if (stacks->method == STACKS_BRANCH_RECORDS) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS;
	} else {
		u64 usual = stacks->method == STACKS_COPIED ? DEFAULT_COPIED_STACK : LARGEST_STACK;

		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = arch->sample_regs_mask;
		attr->sample_stack_user = (u32)roundup(stacks->size ?: usual, sizeof(u64));
		/* prof's own unwinding goes on along the frame pointers where the copy ends. */
		attr->exclude_callchain_user = stacks->method == STACKS_COPIED;
	}
}

/* PEBS and IBS correct only the IP. The other registers and the stack are from a later instant. */
static void give_up_precision(struct evsel *evsel)
{
	if (evsel__drop_precision(evsel))
		notice("sampling %s without :p, as a precise IP does not match the copied stack (--call-graph fp keeps it)",
		       evsel->name);
}

static void set_fields(struct evsel *evsel, const struct sampling_options *options,
		       const struct arch *arch)
{
	struct perf_event_attr *attr = &evsel->attr;

	if (evsel->tracepoint)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (options->addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (options->physical_addresses)
		attr->sample_type |= PERF_SAMPLE_PHYS_ADDR;
	if (options->weights)
		attr->sample_type |= PERF_SAMPLE_WEIGHT_STRUCT;
	if (options->branch_filter) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = options->branch_filter;
	}
	if (evsel->reads_counters) {
		attr->sample_type |= PERF_SAMPLE_READ;
		attr->read_format |= PERF_FORMAT_GROUP;
	}
	if (evsel->stacks == OWN_FRAME_POINTERS)
		set_stacks(attr,
			   &(struct stack_options){ .method = STACKS_FRAME_POINTERS,
						    .size = attr->sample_max_stack },
			   arch);
	else if (evsel->stacks == STACKS_AS_FOR_ALL && options->stacks.method != STACKS_NONE)
		set_stacks(attr, &options->stacks, arch);
	/* Without precision, an event of memory accesses has no addresses. */
	if (attr->sample_stack_user &&
	    (!options->addresses || attr__is_cycles(attr) || attr->type == PERF_TYPE_SOFTWARE))
		give_up_precision(evsel);
	if (options->per_thread_counts)
		attr->read_format |=
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	evsel__restrict(evsel, &options->levels);
}

static void set_common(struct evsel *evsel, const struct run *run, clockid_t clock)
{
	struct perf_event_attr *attr = &evsel->attr;

	attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			     PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->sample_id_all = true;
	attr->use_clockid = true;
	attr->clockid = clock;
	attr->inherit = !run->target.is_cpu_wide && !run->target.options->no_inherit &&
			!run->target.options->tids.count;
	attr->disabled = true;
	attr->enable_on_exec =
		evsel->is_tracker ? run->target.is_command : run__starts_at_exec(run);
}

static void ask_for_side_band(struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->build_id = true;
	attr->comm = attr->comm_exec = attr->task = attr->ksymbol = true;
}

static struct perf_event_attr *add_tracker(struct evlist *list)
{
	struct evsel *tracker =
		evlist__add(list, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy:u");

	tracker->is_tracker = tracker->is_internal = tracker->has_own_levels = true;
	tracker->attr.exclude_kernel = tracker->attr.exclude_hv = true;
	tracker->attr.sample_period = 1;
	return &tracker->attr;
}

/* Switches can come as fast as samples, so they have a tracker that shares the samples' rings. */
static void add_trackers(struct evlist *list, const struct sampling_options *options)
{
	if (options->context_switches || options->off_cpu)
		add_tracker(list)->context_switch = true;

	struct perf_event_attr *attr = add_tracker(list);

	attr->mmap_data = sampling__needs_data_maps(options);
	ask_for_side_band(attr);
}

/* Gives each task's stack at the moment that it leaves the CPU. */
static void add_switch_sampler(struct evlist *list)
{
	struct evsel *evsel = evlist__add(list, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES,
					  "context-switches");

	evsel->is_internal = evsel->has_own_period = evsel->has_own_levels = true;
	evsel->attr.sample_period = 1;
}

void attr__take_over_tracking(struct perf_event_attr *attr, const struct perf_event_attr *tracker)
{
	attr->context_switch |= tracker->context_switch;
	if (!tracker->task)
		return;
	ask_for_side_band(attr);
	attr->build_id = tracker->build_id;
	attr->ksymbol = tracker->ksymbol;
	attr->mmap_data = tracker->mmap_data;
}

struct error *sampling__check(const struct sampling_options *options, clockid_t *clock)
{
	*clock = CLOCK_MONOTONIC;
	if (options->frequency && options->period)
		return error__usage("-F and -c both set how often to sample: give only one");
	TRY(event_levels__check(&options->levels));
	return options->clock ? clock_id__parse(options->clock, clock) : NULL;
}

struct error *sampling__configure(const struct sampling_options *options, const struct run *run,
				  struct evlist *list)
{
	const struct arch *arch = arch__host();
	enum stack_method method = options->stacks.method;
	clockid_t clock;

	TRY(sampling__check(options, &clock));
	if (!arch && (method == STACKS_UNWOUND || method == STACKS_COPIED))
		return error__remedy(error__new("prof cannot unwind on this architecture"),
				     "Use --call-graph fp.");
	if (options->physical_addresses && !trial__may_watch_kernel())
		return error__remedy(
			error__system(
				EACCES,
				"you may not see physical addresses while kernel.perf_event_paranoid is %d",
				trial__paranoia()),
			"Run it with sudo, or leave --phys-data out.");
	vector__for_each(evsel, list)
		if ((*evsel)->timer)
			return error__remedy(error__usage("%s cannot be sampled", (*evsel)->name),
					     "`prof stat` counts it. For time, sample cpu-clock.");
	TRY(evlist__place_probes(list, &run->target));
	if (!list->count) {
		TRY(evlist__parse(list, options->off_cpu ? "cpu-clock" : "cycles"));
		vector__for_each(evsel, list)
			(*evsel)->wants_most_precise = true;
	}
	if (options->off_cpu && trial__may_watch_kernel())
		add_switch_sampler(list);
	vector__for_each(evsel, list) {
		set_rate(*evsel, options);
		set_fields(*evsel, options, arch);
	}
	add_trackers(list, options);
	vector__for_each(evsel, list)
		set_common(*evsel, run, clock);
	return NULL;
}
