/*
 * Takes readings at stops, for those who get no BPF.
 *
 * The recording's events are inherited, so they cannot be turned off for one thread, nor made to
 * signal it. A thread that needs readings gets events of its own instead (event-tracer.h), and for
 * as long as those stop it, the user-mode samples that the others take of it are dropped here.
 */
#include "util/sampler/extension.h"

#include "arch/arch.h"
#include "util/base/pool.h"
#include "util/event/trial.h"
#include "util/runtime/readings.h"
#include "util/sampler/ptrace/event-tracer.h"
#include "util/sampler/ptrace/yama.h"
#include "util/sampler/slow-events.h"

/* A child that is about to exec is best left untraced: see privileges.h. */
#define FORK_GRACE_NS (10 * NSEC_PER_MSEC)

enum {
	/*
	 * A thread is stopped for its stacks once this many were cut, and at least one in so many.
	 */
	FEWEST_CUT_STACKS = 32,
	MOST_SAMPLES_PER_CUT = 4,
};

struct watched_thread {
	s32 pid;
	enum stops_state state;
	u64 stops_from_ns, stops_until_ns;
	bool is_requested;
	u64 looked_in_drain;
	u32 nr_samples, nr_cut; /* since the first cut one */
};

struct watched_process {
	u64 untouched_until_ns;
	bool is_refused, admits_tracer;
};

struct stops {
	struct extension base;
	const struct event_table *events;
	struct event_tracer_options options;
	struct tracer_process tracer;
	struct slow_events slow;
	bool takes_whole_processes, has_ended, has_told;
	s32 command_under_yama; /* its pid, if its descendants must admit the tracer; else 0 */
	u64 nr_drains, waited_in_drain;
	struct strbuf received, refusals;

	pthread_mutex_t lock; /* over these, and the start of the tracer */
	struct thread_reader reader;
	MAP(s32, struct watched_thread) threads;
	MAP(s32, struct watched_process) processes;
};

static struct error *open_stops(const struct sampler_setup *setup, struct extension **opened)
{
	const struct target *target = &setup->run->target;
	const struct target_options *asked = target->options;

	if (!arch__host() || !sampling__takes_readings(setup->options) || asked->user ||
	    asked->cpus.count || asked->sees_all_cpus || target->is_cpu_wide ||
	    !(target->is_command || asked->pids.count || asked->tids.count))
		return NULL;

	struct stops *stops = NEW(struct stops);

	*stops = (struct stops){
		.base.type = &stops_type,
		.events = &setup->header->events,
		.options = { .reader = &stops->reader,
			     .is_enabled = run__starts_at_exec(setup->run) },
		.tracer = { .socket = -1, .far_end = -1 },
		.takes_whole_processes = !asked->no_inherit && !asked->tids.count,
		.command_under_yama =
			target->is_command && yama__bars_tracer() ? setup->run->workload.pid : 0,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	*opened = &stops->base;
	return NULL;
}

static struct error *on_open(struct extension *extension, const struct sampler_setup *setup,
			     struct rings *rings)
{
	struct stops *stops = (struct stops *)extension;
	struct event_table *events = &setup->header->events;

	for (u32 i = 0; i < setup->events->count; i++) {
		bool keeps_rate =
			setup->options->frequency || setup->events->data[i]->has_own_period;
		struct replaced_event replaced;

		if (!replaced_event__init(&replaced, events->data[i], keeps_rate))
			continue;
		replaced.id = event_table__add_made_up_id(events, events->data[i]);
		vector__push(&stops->options.events, replaced);
		/* Each copy makes forks dearer, and those who may watch CPUs mostly have BPF. */
		if (!keeps_rate && !trial__may_watch_cpus())
			slow_events__add(&stops->slow, setup, rings, i);
	}
	if (!stops->options.events.count)
		return NULL;
	stops->options.clock = events->data[0]->attr.clockid;
	TRY(thread_reader__init(&stops->reader, setup->options, events));
	if (tracer_process__init(&stops->tracer, stops->reader.readings))
		run__watch(setup->run, stops->tracer.socket);
	else
		stops->has_ended = true;
	return NULL;
}

static void set_enabled(struct extension *extension, bool enabled)
{
	struct stops *stops = (struct stops *)extension;

	stops->options.is_enabled = enabled;
	tracer_process__set_enabled(&stops->tracer, enabled);
	slow_events__set_enabled(&stops->slow, enabled);
}

static void forget_program(struct stops *stops, s32 pid)
{
	if (map__find(&stops->reader.layouts, pid))
		tracer_process__read_frames(&stops->tracer, pid, NULL);
	thread_reader__set_layout(&stops->reader, pid, NULL);
	map__remove(&stops->processes, pid);
}

static bool read_frames(struct extension *extension, s32 pid, const struct script_layout *layout)
{
	struct stops *stops = (struct stops *)extension;
	LOCK(&stops->lock);

	if (!stops->options.events.count)
		return false;
	if (!layout) {
		forget_program(stops, pid);
		return true;
	}
	thread_reader__set_layout(&stops->reader, pid, layout);
	tracer_process__read_frames(&stops->tracer, pid, layout);
	return true;
}

static bool read_deep_stack(struct extension *extension, s32 pid, s32 tid)
{
	struct stops *stops = (struct stops *)extension;
	LOCK(&stops->lock);

	if (stops->reader.reads_deep_stacks)
		map__at(&stops->threads, tid)->nr_cut++;
	return stops->reader.reads_deep_stacks;
}

static void tell_cost(struct stops *stops, s32 pid)
{
	const struct perf_event_attr *attr = &stops->options.events.data->attr;
	AUTO_FREE char *rate =
		attr->freq || attr__is_clock(attr)
			? format_new(", at %" PRIu64 " Hz",
				     (u64)(attr->freq ? attr->sample_freq
						      : NSEC_PER_SEC / attr->sample_period))
			: NULL;
	bool is_script = map__find(&stops->reader.layouts, pid);

	if (!stops->has_told)
		hint("to read the %s of process %d, each sample stops its thread for a moment%s; a debugger cannot attach meanwhile (%s turns that off)",
		     is_script ? "script frames" : "deep stacks", pid, rate ?: "",
		     is_script ? "--no-jit" : "--call-graph unwind,65528");
	stops->has_told = true;
}

static struct stops_record stops_record__decode(const struct record *record)
{
	struct cursor in = record__body(record);
	struct stops_record decoded;

	cursor__copy(&in, &decoded, sizeof(decoded));
	return decoded;
}

static void follow_state(struct stops *stops, struct stops_record record)
{
	struct watched_thread *thread = map__at(&stops->threads, record.tid);

	if (record.state == STOPS_RUNNING) {
		thread->stops_from_ns = record.time_ns;
		thread->stops_until_ns = UINT64_MAX;
		tell_cost(stops, record.pid);
	} else {
		thread->stops_until_ns = MIN(thread->stops_until_ns, record.time_ns);
	}
	if (record.state == STOPS_NOT_PERMITTED)
		map__at(&stops->processes, record.pid)->is_refused = true;
	thread->state = record.state;
	thread->is_requested = true;
}

static void follow_tasks(struct stops *stops, const struct record *record)
{
	if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		forget_program(stops, comm_record__decode(record).pid);
		slow_events__note_new_program(&stops->slow);
	}
	if (record->type != PERF_RECORD_FORK)
		return;

	struct task_record fork = task_record__decode(record);

	if (fork.pid == fork.tid && map__find(&stops->reader.layouts, fork.ppid))
		*map__at(&stops->processes, fork.pid) =
			(struct watched_process){ .untouched_until_ns =
							  fork.time_ns + FORK_GRACE_NS };
}

/* False if that has to wait for a later sample. Each drain waits in vain for one thread at most. */
static bool admit_tracer(struct stops *stops, const struct sample *sample)
{
	if (!stops->command_under_yama || sample->pid == stops->command_under_yama)
		return true;

	struct watched_process *process = map__at(&stops->processes, sample->pid);

	if (!process->admits_tracer && stops->waited_in_drain != stops->nr_drains)
		process->admits_tracer = yama__admit_tracer(sample->tid);
	if (!process->admits_tracer)
		stops->waited_in_drain = stops->nr_drains;
	return process->admits_tracer;
}

/* The tracer begins with a copy of the layouts so far. */
static void request_stops(struct stops *stops, const struct sample *sample, bool is_whole)
{
	if (!admit_tracer(stops, sample))
		return;
	map__at(&stops->threads, sample->tid)->is_requested = true;
	if (!stops->tracer.pid)
		stops->has_ended =
			!tracer_process__start(&stops->tracer, event_tracer__run, &stops->options);
	tracer_process__request(
		&stops->tracer,
		&(struct tracer_request){ .kind = is_whole ? REQUEST_PROCESS : REQUEST_THREAD,
					  .pid = sample->pid,
					  .tid = sample->tid });
}

/* Takes a user-mode sample that a stop could have replaced. */
static void consider_stops(struct stops *stops, struct watched_thread *thread,
			   const struct sample *sample)
{
	const struct watched_process *process = map__find(&stops->processes, sample->pid);

	if (thread->nr_cut && ++thread->nr_samples > FEWEST_CUT_STACKS * MOST_SAMPLES_PER_CUT * 2) {
		thread->nr_samples /= 2;
		thread->nr_cut /= 2;
	}
	if (stops->has_ended || thread->is_requested ||
	    thread->looked_in_drain == stops->nr_drains ||
	    (process && (process->is_refused || sample->time_ns < process->untouched_until_ns)))
		return;
	thread->looked_in_drain = stops->nr_drains;
	if (thread_reader__may_be_in_script(&stops->reader, sample))
		request_stops(stops, sample, stops->takes_whole_processes);
	else if (thread->nr_cut >= FEWEST_CUT_STACKS &&
		 thread->nr_cut * MOST_SAMPLES_PER_CUT >= thread->nr_samples)
		request_stops(stops, sample, false);
}

static bool is_replaceable(const struct stops *stops, const struct sample *sample)
{
	vector__for_each(replaced, &stops->options.events)
		if (replaced->event == sample->event)
			return record__cpumode(sample->record) == PERF_RECORD_MISC_USER;
	return false;
}

/* Why a sample that stays has no script frames, unless it is that they are not known yet. */
static enum script_failure find_failure(struct stops *stops, const struct watched_thread *thread,
					const struct sample *sample)
{
	const struct watched_process *process = map__find(&stops->processes, sample->pid);

	if (process && process->is_refused)
		return SCRIPT_NOT_PERMITTED;
	return stops->has_ended || thread->state == STOPS_NOT_POSSIBLE ||
			       !is_replaceable(stops, sample)
		       ? SCRIPT_NOT_STOPPED
		       : SCRIPT_NO_FAILURE;
}

static bool keeps_sample(struct stops *stops, const struct record *record)
{
	const struct event *event = event_table__of(stops->events, record);
	struct sample sample;

	if (attr__is_dummy(&event->attr) || event__has_readings(event))
		return true;
	sample__decode(&sample, event, record);

	bool runs_script = map__find(&stops->reader.layouts, sample.pid);
	struct watched_thread *thread = runs_script ? map__at(&stops->threads, sample.tid)
						    : map__find(&stops->threads, sample.tid);
	bool is_replaced = thread && is_replaceable(stops, &sample) &&
			   sample.time_ns >= thread->stops_from_ns &&
			   sample.time_ns < thread->stops_until_ns;

	if (is_replaceable(stops, &sample))
		slow_events__note_sample(&stops->slow, is_replaced);
	if (!thread || is_replaced)
		return !is_replaced;
	if (is_replaceable(stops, &sample))
		consider_stops(stops, thread, &sample);

	struct reading refusal = { .kind = READING_REFUSED,
				   .value = find_failure(stops, thread, &sample) };

	if (runs_script && refusal.value)
		reading__encode(&refusal, stops->reader.readings, &sample, &stops->refusals);
	return true;
}

/* A thread that is traced is forgotten once the tracer has let go of it. */
static void forget_if_ended(struct stops *stops, const struct record *record)
{
	s32 tid;

	if (record->type == RECORD_STOPS)
		tid = stops_record__decode(record).tid;
	else if (record->type == PERF_RECORD_EXIT)
		tid = task_record__decode(record).tid;
	else
		return;

	const struct watched_thread *thread = map__find(&stops->threads, tid);

	if (thread && (thread->state == STOPS_AWAITED || thread->state == STOPS_NOT_PERMITTED))
		map__remove(&stops->threads, tid);
}

/* Puts what the tracer has sent in the place of the samples from `start` on that it replaces. */
static void merge(struct stops *stops, struct strbuf *round, size_t start)
{
	size_t end = start;

	stops->nr_drains++;
	records__for_each(record, &stops->received, 0)
		if (record->type == RECORD_STOPS)
			follow_state(stops, stops_record__decode(record));
	records__for_each(record, round, start)
		follow_tasks(stops, record);
	for (size_t at = start, size; at < round->count; at += size) {
		const struct record *record = (const struct record *)(round->data + at);

		size = record->size;
		if (record->type == PERF_RECORD_SAMPLE && !keeps_sample(stops, record))
			continue;
		if (end != at)
			memmove(round->data + end, record, size);
		end += size;
	}
	round->count = end;
	records__for_each(record, round, start)
		forget_if_ended(stops, record);
	records__for_each(record, &stops->received, 0)
		if (record->type == RECORD_STOPS)
			forget_if_ended(stops, record);
		else
			strbuf__add(round, record, record->size);
	strbuf__add(round, stops->refusals.data, stops->refusals.count);
	stops->received.count = stops->refusals.count = 0;
}

static void on_drain(struct extension *extension, struct strbuf *round, size_t start)
{
	struct stops *stops = (struct stops *)extension;
	LOCK(&stops->lock);
	bool was_killed = stops->tracer.pid && !stops->has_ended &&
			  !tracer_process__receive(&stops->tracer, &stops->received);

	if (stops->tracer.pid || stops->reader.layouts.count || stops->threads.count)
		merge(stops, round, start);
	if (was_killed) {
		notice("the process that stopped threads was killed, so later samples have only native frames");
		stops->has_ended = true;
		map__free(&stops->threads);
	}
	slow_events__review(&stops->slow);
	extension->late_ns = stops->tracer.pid ? 2 * TRACER_DELAY_NS : 0;
}

static void finish(struct extension *extension, struct strbuf *round)
{
	struct stops *stops = (struct stops *)extension;
	LOCK(&stops->lock);

	tracer_process__finish(&stops->tracer, &stops->received);
	merge(stops, round, round->count);
}

static void release(struct extension *extension)
{
	struct stops *stops = (struct stops *)extension;

	if (tracer_process__exit(&stops->tracer) == EXIT_WITHHELD_PRIVILEGES)
		notice("a process that was being traced for its frames ran a program that prof may not read or start again; if that is set-user-ID, it got no privileges; --no-jit avoids that");
	slow_events__exit(&stops->slow);
	thread_reader__exit(&stops->reader);
	vector__free(&stops->options.events);
	strbuf__exit(&stops->received);
	strbuf__exit(&stops->refusals);
	map__free(&stops->threads);
	map__free(&stops->processes);
	free(stops);
}

const struct extension_type stops_type = {
	.open = open_stops,
	.on_open = on_open,
	.set_enabled = set_enabled,
	.on_drain = on_drain,
	.finish = finish,
	.read_frames = read_frames,
	.read_deep_stack = read_deep_stack,
	.release = release,
};
