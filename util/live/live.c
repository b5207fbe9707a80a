#include "util/live/live.h"

#include "util/base/clock.h"
#include "util/live/address-check.h"
#include "util/live/arguments.h"
#include "util/live/code-watch.h"
#include "util/live/finish.h"
#include "util/live/heap.h"
#include "util/live/off-cpu.h"
#include "util/live/queue.h"
#include "util/live/reading-requests.h"
#include "util/live/running-tasks.h"
#include "util/live/time-check.h"
#include "util/sampler/cpu-times.h"
#include "util/sampler/heap/preload.h"

/* The longest round. It bounds what a killed recorder loses, and how late a file is first held. */
#define ROUND_NS (50 * NSEC_PER_MSEC)
/* A runtime has to be caught while it lives, to read its methods' names and to find its files. */
#define RUNTIME_ROUND_NS (10 * NSEC_PER_MSEC)
#define HURRIED_ROUND_NS (4 * NSEC_PER_MSEC)
/* The kernel reads the clock for a record a little before the record can be seen. */
#define WRITING_NS (5 * NSEC_PER_MSEC)

struct live {
	struct live_options *options;
	struct pool *pool;
	struct launch launch;
	struct heap_settings heap;
	struct run run;
	struct sampler *sampler;
	struct header raw_header, header;
	struct object_set *objects;
	struct machine *machine;
	struct cfi_store *cfi;

	struct scan *scan;
	struct running_tasks tasks;
	struct task_filter filter;
	struct runtime_processes processes;
	struct finisher *finisher;
	observer_list observers;

	pthread_t gatherer;
	bool is_gathering;
	struct round_queue queue;
	struct round round;
	atomic_bool should_stop;
	_Atomic u64 hurry_until_ns;
	u64 late_reads_until_ns;    /* the gatherer's own */
	_Atomic u64 snapshot_at_ns; /* 0 if none has been asked for */
};

void live_options__exit(struct live_options *options)
{
	evlist__exit(&options->events);
	target_options__exit(&options->target);
	vector__free(&options->extensions);
	vector__free(&options->observers);
}

static void set_enabled(void *context, bool enabled)
{
	struct live *live = context;

	live->sampler->type->set_enabled(live->sampler, enabled);
}

static bool samples_kernel(const struct event_table *events)
{
	vector__for_each(event, events)
		if (!(*event)->attr.exclude_kernel)
			return true;
	return false;
}

static bool needs_own_check(const struct event_table *events, const struct event *event)
{
	for (size_t i = 0; i < event->index; i++)
		if (events__share_time(events->data[i], event))
			return false;
	return attr__samples_cpu_time(&event->attr);
}

static void add_time_checks(struct live *live)
{
	const struct evlist *asked = &live->options->events;
	struct time_check_setup setup = {
		.readings = event_table__find_cpu_times(&live->raw_header.events),
		.events = &live->header.events,
		.sampler_tells_unreached = live->sampler->type->capabilities & TELLS_UNREACHED_TIME,
	};

	for (size_t i = 0; setup.readings && i < setup.events->count; i++) {
		setup.event = setup.events->data[i];
		setup.wants_kernel = i >= asked->count || !asked->data[i]->has_own_levels;
		if (needs_own_check(setup.events, setup.event))
			vector__push(&live->observers, time_check__new(&setup));
	}
}

static struct error *add_heap_watch(struct live *live)
{
	const struct heap_watch_setup setup = {
		.events = &live->header.events,
		.clock = live->raw_header.events.data[0]->attr.clockid,
		.interval = sampling__heap_interval(&live->options->sampling),
		.follows_execs = live->run.target.is_command,
	};
	struct observer *watch;

	TRY(heap_watch__new(&setup, &watch));
	vector__push(&live->observers, watch);
	return NULL;
}

static struct error *add_observers(struct live *live)
{
	const struct live_options *options = live->options;
	const struct event_table *raw_events = &live->raw_header.events;
	bool follows_runtimes = options->sampling.jit != NO &&
				options->sampling.stacks.method != STACKS_BRANCH_RECORDS;
	struct observer *off_cpu;

	if (samples_kernel(raw_events))
		vector__push(&live->observers, kernel_code_watch__new(raw_events->data[0]));
	vector__push(&live->observers, user_code_watch__new(&(struct user_code_setup){
					       .events = raw_events,
					       .objects = live->objects,
					       .launch = &live->launch,
					       .run = &live->run,
					       .keeps_perf_maps = options->keeps_perf_maps }));
	vector__push(&live->observers,
		     reading_requests__new(&(struct reading_requests_setup){
			     .events = raw_events,
			     .sampler = live->sampler,
			     .processes = follows_runtimes ? &live->processes : NULL,
			     .hurry_until_ns = &live->hurry_until_ns,
			     .hurries_at_any_exec = live->run.target.pids.count }));
	if (options->keeps_arguments)
		vector__push(&live->observers, arguments_watch__new(raw_events->data[0]));
	add_time_checks(live);
	if (options->sampling.addresses)
		vector__push(&live->observers, address_check__new());
	if (options->sampling.off_cpu) {
		TRY(off_cpu__new(&(struct off_cpu_setup){ .raw_events = raw_events,
							  .events = &live->header.events,
							  .machine = live->machine,
							  .splits_waits = options->splits_waits },
				 &off_cpu));
		vector__push(&live->observers, off_cpu);
	}
	vector__append(&live->observers, options->observers.data, options->observers.count);
	return NULL;
}

static struct error *prepare_finishing(struct live *live)
{
	const struct header *raw = &live->raw_header;
	struct header *header = &live->header;
	bool has_heap = live->options->sampling.heap;
	struct finisher_setup setup = {
		.raw_events = &raw->events,
		.events = &header->events,
		.machine = live->machine,
		.arch = arch__host(),
		.cfi = live->cfi,
		.processes = &live->processes,
		.pool = live->pool,
		.observers = &live->observers,
		.keeps_stack_copies = live->options->sampling.stacks.method == STACKS_COPIED,
	};

	header->features = raw->features;
	strbuf__add(&header->tracing_data, raw->tracing_data.data, raw->tracing_data.count);
	vector__for_each(pmu, &raw->pmus)
		header__add_pmu(header, pmu->type, pmu->name);
	/* The first event gets the side-band records. */
	if (has_heap && raw->events.data[0]->is_internal)
		TRY(add_heap_watch(live));
	TRY(finisher__new(&setup, &live->finisher));
	if (has_heap && !raw->events.data[0]->is_internal)
		TRY(add_heap_watch(live));
	return add_observers(live);
}

static struct error *prepare_workload(struct live *live)
{
	const struct live_options *options = live->options;

	if (options->target.command)
		launch__init(&live->launch, options->target.command, options->sampling.jit);
	if (live->launch.changes.count)
		hint("naming generated code with %s (--no-jit turns that off)",
		     strbuf__str(&live->launch.changes));
	if (options->sampling.heap && !options->target.pids.count)
		TRY(heap_library__prepare(&options->sampling, options->target.command[0],
					  &live->heap, &live->launch.environment));
	return run__prepare(
		&live->run,
		(struct workload_options){ .argv = options->target.command,
					   .environment = &live->launch.environment,
					   .stdout_to_stderr = options->stdout_is_taken,
					   .has_no_terminal = options->terminal_is_taken,
					   .stays_traceable =
						   sampling__takes_readings(&options->sampling) });
}

struct error *live__open(struct live_options *options, const struct symbol_options *symbols,
			 struct pool *pool, struct live **opened)
{
	AUTO(live) *live = NEW(struct live);
	struct sampler_setup setup = { .options = &options->sampling,
				       .run = &live->run,
				       .events = &options->events,
				       .header = &live->raw_header,
				       .filter = &live->filter,
				       .heap = &live->heap,
				       .extensions = &options->extensions };

	if ((options->sampling.off_cpu || options->sampling.heap) &&
	    !options->sampling.stacks.method)
		options->sampling.stacks.method = STACKS_UNWOUND;
	live->options = options;
	live->pool = pool;
	live->objects = object_set__new(symbols, &live->header, true);
	live->objects->jit_quirks = &runtimes_jit_quirks;
	live->machine = machine__new(live->objects);
	live->cfi = cfi_store__new();
	live->processes.objects = live->objects;
	live->processes.takes_no_readings = !sampling__reads_scripts(&options->sampling);
	live->scan = scan__new(&live->raw_header);
	round_queue__init(&live->queue);
	TRY(heap_sampling__check(&options->sampling, &options->target));
	TRY(run__init(&live->run, &options->run, &options->target));
	live->run.set_enabled = set_enabled;
	live->run.context = live;
	TRY(prepare_workload(live));
	TRY((options->sampling.heap ? heap_sampler_type.open : sampler__open)(&setup,
									      &live->sampler));
	TRY(prepare_finishing(live));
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
		live->sampler->type->release(live->sampler);
	workload__finish(&live->run.workload, &live->run.signals);
	observers__call(&live->observers, release);
	vector__free(&live->observers);
	run__exit(&live->run);
	round_queue__exit(&live->queue);
	strbuf__exit(&live->round.records);
	finisher__delete(live->finisher);
	runtime_processes__exit(&live->processes);
	task_filter__exit(&live->filter);
	running_tasks__exit(&live->tasks);
	scan__delete(live->scan);
	cfi_store__delete(live->cfi);
	machine__delete(live->machine);
	object_set__delete(live->objects);
	launch__exit(&live->launch);
	header__exit(&live->header);
	header__exit(&live->raw_header);
	free(live);
}

struct header *live__header(struct live *live)
{
	return &live->header;
}

const struct event_table *live__raw_events(const struct live *live)
{
	return &live->raw_header.events;
}

struct machine *live__machine(struct live *live)
{
	return live->machine;
}

struct cfi_store *live__cfi(struct live *live)
{
	return live->cfi;
}

const struct scan_counts *live__counts(const struct live *live)
{
	return finisher__counts(live->finisher);
}

bool live__sweep(struct live *live, bool *is_used)
{
	return finisher__sweep(live->finisher, is_used);
}

/* By the clock of the records. */
static u64 now_ns(const struct live *live)
{
	return clock__read_ns(live->raw_header.events.data[0]->attr.clockid);
}

static u64 end_of_round(struct live *live)
{
	u64 start_ns = clock__now_ns();

	if (atomic_exchange(&live->processes.has_late_reads, false))
		live->late_reads_until_ns = start_ns + NSEC_PER_SEC;
	if (atomic_exchange(&live->processes.has_missed_code, false))
		live->hurry_until_ns = start_ns + HURRY_NS;
	if (start_ns < live->hurry_until_ns)
		return start_ns + HURRIED_ROUND_NS;
	return start_ns + (live->launch.changes.count || start_ns < live->late_reads_until_ns
				   ? RUNTIME_ROUND_NS
				   : ROUND_NS);
}

static void *gather(void *argument)
{
	struct live *live = argument;
	struct sampler *sampler = live->sampler;
	struct round round = { 0 };

	while (sampler->type->gather(sampler, end_of_round(live), &round.records) &&
	       !live->should_stop) {
		if (live->run.wants_snapshot && !live->snapshot_at_ns)
			live->snapshot_at_ns = now_ns(live);
		live->run.wants_snapshot = false;
		round.watermark_ns = sampler->drained_ns - MIN(sampler->drained_ns, WRITING_NS);
		round_queue__push(&live->queue, &round);
		sampler->shedding_level = round_queue__shedding_level(&live->queue);
	}
	sampler->type->finish(sampler, &round.records);
	round.watermark_ns = now_ns(live);
	round.is_last = true;
	round_queue__push(&live->queue, &round);
	round_queue__close(&live->queue);
	strbuf__exit(&round.records);
	return NULL;
}

/* The sampler has checked the records, so the scan has nothing to refuse. */
static void take_round(struct live *live)
{
	struct strbuf *records = &live->round.records;
	SCOPED(strbuf) additions = { 0 };

	running_tasks__mend_gaps(&live->tasks, records);
	observers__call(&live->observers, on_arrival, records, &additions);
	strbuf__add(records, additions.data, additions.count);
	error__delete(scan__add_all(live->scan, records));
}

/* The first request for frames may be slow, so it is made before a likely runtime starts. */
static void prepare_for_command(struct live *live)
{
	struct map_record program = { .path = live->options->target.command[0] };
	struct runtime_processes *processes = &live->processes;

	for_each_runtime(runtime)
		if (processes->read_frames && runtime->add_function &&
		    runtime->recognizes(&program))
			processes->read_frames(processes->context, live->run.workload.pid, NULL);
}

static void prepare_tasks(struct live *live)
{
	live->tasks = (struct running_tasks){
		.target = &live->run.target,
		.machine = live->machine,
		.event = live->raw_header.events.data[0],
		.pool = live->pool,
		.data_maps = sampling__needs_data_maps(&live->options->sampling),
	};
	target__list_missed_children(&live->run.target, &live->tasks.left_out);

	size_t count = live->tasks.left_out.count;

	if (count)
		hint("-p leaves out %zu child process%s that ran already; --children-too takes %s",
		     count, count == 1 ? "" : "es", count == 1 ? "it" : "them");
}

struct error *live__start(struct live *live)
{
	const struct evlist *events = &live->options->events;

	prepare_tasks(live);
	/* Tracking starts before /proc is read, so that no change falls between the two. */
	if (!live->run.target.is_command && events->count)
		set_enabled(live,
			    !(*vector__last(events))->is_tracker && !live->options->run.delay_ms);
	observers__call(&live->observers, on_start, &live->round.records);
	running_tasks__describe(&live->tasks, &live->round.records);
	/* So that script frames are read from the first sample on. */
	if (live->run.target.is_command)
		prepare_for_command(live);
	else
		take_round(live);
	run__enable(&live->run);
	TRY(run__release(&live->run));
	live->is_gathering = thread__start(&live->gatherer, gather, live);
	if (!live->is_gathering)
		return error__new("cannot start a thread");
	if (live->run.target.is_command)
		take_round(live);
	return NULL;
}

struct batch *live__next(struct live *live)
{
	struct round *round = &live->round;

	if (round->is_last || !round_queue__pop(&live->queue, round))
		return NULL;
	take_round(live);
	live->sampler->followed_ns = round->watermark_ns;
	if (round->is_last)
		scan__end_input(live->scan);
	else
		scan__advance(live->scan, round->watermark_ns);

	struct batch *raw = scan__release(live->scan);

	task_filter__apply(&live->filter, raw);
	machine__apply(live->machine, raw);
	return finisher__finish(live->finisher, raw, round->watermark_ns, round->is_last);
}

struct batch *live__end_file(struct live *live)
{
	return finisher__end_file(live->finisher, live->round.watermark_ns);
}

bool live__is_ready(struct live *live)
{
	return round_queue__is_ready(&live->queue);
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
	u64 asked_ns = live->snapshot_at_ns;

	if (!asked_ns || live->round.watermark_ns < asked_ns || live->round.is_last)
		return false;
	live->snapshot_at_ns = 0;
	return true;
}

int live__finish(struct live *live)
{
	stop_gathering(live);
	workload__finish(&live->run.workload, &live->run.signals);
	return workload__exit_status(&live->run.workload);
}
