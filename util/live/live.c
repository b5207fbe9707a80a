#include "util/live/live.h"

#include "util/base/clock.h"
#include "util/live/queue.h"
#include "util/record/java-frames.h"
#include "util/runtime/runtimes.h"
#include "util/task/bpf-programs.h"
#include "util/task/modules.h"
#include "util/task/proc.h"
#include "util/task/synth.h"

/* The longest round. It bounds what a killed recorder loses, and how late a file is first held. */
#define ROUND_NS (50 * NSEC_PER_MSEC)
/* A runtime has to be caught while it lives, to read its methods' names and to find its files. */
#define RUNTIME_ROUND_NS (10 * NSEC_PER_MSEC)

struct live {
	struct live_options *options;
	struct pool *pool;
	struct runtimes runtimes;
	struct run run;
	struct sampler *sampler;
	struct header header;
	struct object_set *objects;
	struct scan *scan;
	struct task_filter filter;
	struct module_watch modules;

	pthread_t gatherer;
	bool is_gathering, has_ended;
	struct round_queue queue;
	struct strbuf round;
	atomic_bool should_stop, wants_snapshot;
};

void live_options__exit(struct live_options *options)
{
	evlist__exit(&options->events);
	target_options__exit(&options->target);
}

static void set_enabled(void *context, bool enabled)
{
	struct live *live = context;

	live->sampler->operations->set_enabled(live->sampler, enabled);
}

static struct error *mention_fallback(struct error *error)
{
	AUTO_FREE char *remedy = error ? TAKE(error->remedy) : NULL;

	return error__remedy(error,
			     "%s%sThe CPU time of a command or of -p PID can be sampled as it is.",
			     remedy ?: "", remedy ? " " : "");
}

static struct error *open_sampler(struct live *live, const struct sampler_setup *setup)
{
	struct stack_options *stacks = &live->options->sampling.stacks;

	if (!perf_events__are_blocked())
		return perf_sampler__open(setup, &live->sampler);
	if (!ptrace_sampler__can_serve(setup))
		return mention_fallback(perf_sampler__open(setup, &live->sampler));
	/* It is the kernel that would have followed the frame pointers. */
	if (stacks->method == STACKS_FRAME_POINTERS)
		*stacks = (struct stack_options){ STACKS_UNWOUND };
	return ptrace_sampler__open(setup, &live->sampler);
}

/* Where other processes are watched too, their files are not prof's to remove. */
static bool is_of_workload(const struct live *live, s32 pid)
{
	struct target_options others = live->options->target;

	others.command = NULL;
	return pid == live->run.workload.pid || !target__is_given(&others);
}

static void remove_map(void *context, struct object *jit_code)
{
	const struct live *live = context;

	/* A pipe has no place for names, so its reader needs the map. */
	if (is_of_workload(live, jit_code->pid) && !live->options->stdout_is_taken)
		runtimes__remove_map(&live->runtimes, jit_code);
}

static void prepare_runtimes(struct live *live)
{
	const struct live_options *options = live->options;

	runtimes__init(&live->runtimes, options->target.command, options->sampling.jit);
	live->objects->before_closing = remove_map;
	live->objects->context = live;
	if (live->runtimes.changes.count && !options->quiet)
		notice("naming generated code with %s (--no-jit turns that off)",
		       strbuf__str(&live->runtimes.changes));
}

struct error *live__open(struct live_options *options, const struct symbol_options *symbols,
			 struct pool *pool, struct live **opened)
{
	AUTO(live) *live = NEW(struct live);
	struct sampler_setup setup = { &options->sampling, &live->run,	  &options->events,
				       &live->header,	   &live->filter, options->quiet };

	live->options = options;
	live->pool = pool;
	live->objects = object_set__new(symbols, &live->header, true);
	live->scan = scan__new(&live->header);
	round_queue__init(&live->queue);
	TRY(run__init(&live->run, &options->run, &options->target));
	live->run.set_enabled = set_enabled;
	live->run.context = live;
	if (options->target.command)
		prepare_runtimes(live);
	TRY(run__prepare(&live->run, (struct workload_options){
					     .argv = live->runtimes.arguments.data,
					     .environment = &live->runtimes.environment,
					     .stdout_to_stderr = options->stdout_is_taken,
					     .has_no_terminal = options->terminal_is_taken }));
	TRY(open_sampler(live, &setup));
	*opened = TAKE(live);
	return NULL;
}

static void stop_gathering(struct live *live)
{
	if (!live->is_gathering)
		return;
	live__stop(live);
	round_queue__close(&live->queue);
	pthread_join(live->gatherer, NULL);
	live->is_gathering = false;
}

void live__delete(struct live *live)
{
	if (!live)
		return;
	stop_gathering(live);
	if (live->sampler)
		live->sampler->operations->release(live->sampler);
	run__exit(&live->run);
	round_queue__exit(&live->queue);
	strbuf__exit(&live->round);
	task_filter__exit(&live->filter);
	module_watch__exit(&live->modules);
	scan__delete(live->scan);
	object_set__delete(live->objects);
	runtimes__exit(&live->runtimes);
	header__exit(&live->header);
	free(live);
}

struct header *live__header(struct live *live)
{
	return &live->header;
}

struct object_set *live__objects(struct live *live)
{
	return live->objects;
}

const struct scan_counts *live__counts(const struct live *live)
{
	return scan__counts(live->scan);
}

static void *gather(void *argument)
{
	struct live *live = argument;
	struct sampler *sampler = live->sampler;
	SCOPED(strbuf) round = { 0 };
	u64 round_ns = live->runtimes.changes.count ? RUNTIME_ROUND_NS : ROUND_NS;

	while (sampler->operations->gather(sampler, clock__now_ns() + round_ns, &round) &&
	       !live->should_stop) {
		if (live->run.wants_snapshot)
			live->wants_snapshot = true;
		live->run.wants_snapshot = false;
		round_queue__push(&live->queue, &round);
	}
	sampler->operations->finish(sampler, &round);
	round_queue__push(&live->queue, &round);
	round_queue__close(&live->queue);
	return NULL;
}

static void hold_map(struct live *live, const struct record *record)
{
	struct map_record map = map_record__decode(record);

	object_set__hold(live->objects, &map);
}

/* Appends anonymous maps, so that what a runtime runs in this one's place counts as JIT code. */
static void add_runtime_maps(struct live *live, const struct record *record, struct strbuf *out)
{
	const struct event_table *events = &live->header.events;
	const struct event *event = event_table__of(events, record) ?: events->data[0];
	struct record_builder builder = { out, event, trailer__decode(event, record) };
	struct map_record map = map_record__decode(record);

	if (object_set__is_in_jitdump(live->objects, &map))
		record_builder__add_map(
			&builder,
			&(struct map_record){ map.pid, map.tid, map.start, map.length,
					      .protection = map.protection, .path = "//anon" });
	/* A pipe has no place for the methods' names. */
	if (live->options->sampling.stacks.method == STACKS_UNWOUND &&
	    !live->options->stdout_is_taken)
		java_frames__add_map(&builder, &map);
}

static void watch_jit_files(struct live *live)
{
	u64 now_ns = clock__read_ns(live->header.events.data[0]->attr.clockid);

	vector__for_each(slot, &live->objects->objects) {
		struct object *object = *slot;

		if (!object->jit_files.map.name)
			continue;
		if (jit_files__note_growth(&object->jit_files, now_ns) &&
		    is_of_workload(live, object->pid))
			runtimes__remove_log(&live->runtimes, object->pid);
		if (kill(object->pid, 0) != 0 && errno == ESRCH)
			object__finish_jit_code(object);
	}
}

static bool samples_kernel(const struct event_table *events)
{
	vector__for_each(event, events)
		if (!(*event)->attr.exclude_kernel)
			return true;
	return false;
}

/* The records are the kernel's or prof's own, so the scan has nothing to refuse. */
static void take_round(struct live *live)
{
	SCOPED(strbuf) additions = { 0 };

	records__for_each(record, &live->round, 0)
		if (record->type == PERF_RECORD_MMAP2)
			hold_map(live, record);
	records__for_each(record, &live->round, 0)
		if (record->type == PERF_RECORD_MMAP2)
			add_runtime_maps(live, record, &additions);
	strbuf__add(&live->round, additions.data, additions.count);
	if (samples_kernel(&live->header.events))
		module_watch__keep_up(&live->modules, live->header.events.data[0], &live->round);
	watch_jit_files(live);
	error__delete(scan__add_all(live->scan, &live->round));
	scan__end_round(live->scan);
}

static void synthesize(struct live *live)
{
	const struct target *target = &live->run.target;
	const struct target_options *asked = target->options;
	struct record_builder builder = { &live->round, live->header.events.data[0] };
	struct synth_options tasks = {
		.proc_path = PROC_PATH,
		.pids = target->pids.count && !asked->sees_all_cpus ? &target->pids : NULL,
		.tids = asked->tids.count && !asked->sees_all_cpus ? &asked->tids : NULL,
		.data_maps = sampling__needs_data_maps(&live->options->sampling),
	};

	if (samples_kernel(&live->header.events)) {
		synth__kernel(&builder);
		module_watch__keep_up(&live->modules, builder.event, &live->round);
		bpf_programs__describe(&builder);
	}
	if (target->is_command)
		synth__process(&builder, live->run.workload.pid, getpid(),
			       lbasename(asked->command[0]));
	else
		synth__tasks(&builder, &tasks, live->pool);
}

struct error *live__start(struct live *live)
{
	const struct evlist *events = &live->options->events;

	/* Tracking starts before /proc is read, so that no change falls between the two. */
	if (!live->run.target.is_command && events->count)
		set_enabled(live,
			    !(*vector__last(events))->is_tracker && !live->options->run.delay_ms);
	synthesize(live);
	run__enable(&live->run);
	TRY(run__release(&live->run));
	live->is_gathering = thread__start(&live->gatherer, gather, live);
	if (!live->is_gathering)
		return error__new("cannot start a thread");
	take_round(live);
	return NULL;
}

struct batch *live__next(struct live *live)
{
	if (live->has_ended)
		return NULL;
	live->has_ended = !round_queue__pop(&live->queue, &live->round);
	if (live->has_ended)
		scan__end_input(live->scan);
	else
		take_round(live);

	struct batch *batch = scan__release(live->scan);

	task_filter__apply(&live->filter, batch);
	return batch;
}

bool live__is_ready(struct live *live)
{
	return round_queue__is_ready(&live->queue);
}

void live__await_names(struct live *live)
{
	if (live->runtimes.writes_at_exit)
		live__finish(live);
}

bool live__was_signalled(const struct live *live)
{
	return live->run.workload.was_signalled;
}

void live__release_signals(struct live *live)
{
	sigprocmask(SIG_SETMASK, &live->run.signals.previous_mask, NULL);
}

void live__stop(struct live *live)
{
	live->should_stop = true;
}

bool live__take_snapshot_request(struct live *live)
{
	return atomic_exchange(&live->wants_snapshot, false);
}

int live__finish(struct live *live)
{
	stop_gathering(live);
	workload__finish(&live->run.workload, &live->run.signals);
	return workload__exit_status(&live->run.workload);
}
