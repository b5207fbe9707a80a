#include "util/sampler/ptrace/event-tracer.h"

#include "util/base/clock.h"
#include "util/sampler/ptrace/privileges.h"
#include "util/sampler/ptrace/repair.h"
#include "util/sampler/ptrace/stop-sample.h"
#include "util/sampler/ptrace/stop.h"
#include "util/task/proc.h"

/* How often it is checked that the signals still reach their threads. */
#define REVIEW_EVERY_NS (50 * NSEC_PER_MSEC)

struct seized_thread {
	s32 pid, tid;
	VECTOR(struct stop_event) events; /* empty if they cannot be opened */
	int signal;			  /* 0 while it does not stop */
	u64 avoided;			  /* signals that it was once found to hold up */
	struct thread_files files;
	struct stop_history history;
	struct repair repair;
};

struct seized_process {
	size_t nr_threads;
	u64 vdso_end;
	int usual_signal; /* for a new thread, which blocks them all until it has started */
	bool is_unwanted; /* each thread is let go at its next stop */
};

struct event_tracer {
	struct event_tracer_options *options;
	struct tracer_link *link;
	int proc;
	MAP(s32, struct seized_thread) threads;
	MAP(s32, struct seized_process) processes;
	u64 nr_lost;
	bool has_withheld_privileges;
};

static struct seized_process *process_of(struct event_tracer *tracer,
					 const struct seized_thread *thread)
{
	return map__at(&tracer->processes, thread->pid);
}

static void report_state(struct event_tracer *tracer, s32 pid, s32 tid, enum stops_state state)
{
	const struct stops_record record = {
		.pid = pid,
		.tid = tid,
		.time_ns = clock__read_ns(tracer->options->clock),
		.state = state,
	};
	size_t start = record__begin(&tracer->link->out, RECORD_STOPS, 0);

	strbuf__add(&tracer->link->out, &record, sizeof(record));
	record__end(&tracer->link->out, start);
	tracer_link__flush(tracer->link);
}

static void set_signal(struct event_tracer *tracer, struct seized_thread *thread, int signal)
{
	if (!tracer->options->is_enabled || !thread->events.count)
		signal = 0;
	if (signal == thread->signal)
		return;
	if (!signal || !thread->signal)
		report_state(tracer, thread->pid, thread->tid,
			     signal ? STOPS_RUNNING : STOPS_NOT_POSSIBLE);
	vector__for_each(event, &thread->events)
		stop_event__set_signal(event, signal);
	thread->signal = signal;
}

/* Most blocks are brief, so one counts against a signal in use only once that is held up by it. */
static void review_signal(struct event_tracer *tracer, struct seized_thread *thread)
{
	struct thread_status status;

	if (!thread_status__read(&status, thread->tid))
		return;

	u64 in_use = thread->signal ? signal_bit(thread->signal) : 0;

	if (in_use & status.pending & status.blocked)
		thread->avoided |= status.blocked;
	if (in_use & ~(thread->avoided | status.caught))
		return;

	int signal = signal__choose_harmless(thread->avoided | status.blocked | status.caught);

	if (!thread->signal && !signal)
		report_state(tracer, thread->pid, thread->tid, STOPS_NOT_POSSIBLE);
	set_signal(tracer, thread, signal);
	process_of(tracer, thread)->usual_signal = signal;
}

static void close_events(struct seized_thread *thread)
{
	vector__for_each(event, &thread->events)
		stop_event__close(event);
	vector__free(&thread->events);
}

static struct seized_thread *add_thread(struct event_tracer *tracer, s32 pid, s32 tid)
{
	struct seized_thread *thread = map__at(&tracer->threads, tid);
	struct seized_process *process = map__at(&tracer->processes, pid);
	bool is_open = true;

	*thread = (struct seized_thread){ .pid = pid,
					  .tid = tid,
					  .files = { .proc = tracer->proc, .tid = tid } };
	if (!process->nr_threads++)
		process->vdso_end = injection__find_vdso_end(tid);
	vector__for_each(replaced, &tracer->options->events)
		is_open &= stop_event__open(vector__extend(&thread->events, 1), replaced, tid);
	if (!is_open) {
		close_events(thread);
		report_state(tracer, pid, tid, STOPS_NOT_POSSIBLE);
	}
	return thread;
}

static void forget_thread(struct event_tracer *tracer, s32 tid)
{
	struct seized_thread *thread = map__find(&tracer->threads, tid);

	if (!thread)
		return;
	close_events(thread);
	report_state(tracer, thread->pid, tid, STOPS_AWAITED);
	if (thread->pid == tid)
		thread_reader__set_layout(tracer->options->reader, tid, NULL);
	if (!--process_of(tracer, thread)->nr_threads)
		map__remove(&tracer->processes, thread->pid);
	thread_files__close(&thread->files);
	repair__exit(&thread->repair);
	map__remove(&tracer->threads, tid);
}

/* False if it was seized already, or refuses. */
static bool seize(struct event_tracer *tracer, s32 pid, s32 tid, enum followed_tasks followed)
{
	if (map__find(&tracer->threads, tid) || !thread__seize(tid, followed))
		return false;
	review_signal(tracer, add_thread(tracer, pid, tid));
	return true;
}

/* A thread that is not seized yet may start another unseen. */
static void seize_others(struct event_tracer *tracer, s32 pid)
{
	for (bool has_found_more = true; has_found_more;) {
		AUTO_FD tasks = proc__open_tasks(tracer->proc, pid);
		AUTO_VECTOR int_vector tids = { 0 };

		proc__list_ids(tasks, &tids);
		has_found_more = false;
		vector__for_each(tid, &tids)
			has_found_more |= seize(tracer, pid, *tid, FOLLOW_THREADS);
	}
}

static void obey_seizure(struct event_tracer *tracer, const struct tracer_request *request)
{
	bool is_whole = request->kind == REQUEST_PROCESS;
	bool is_new = seize(tracer, request->pid, request->tid,
			    is_whole ? FOLLOW_THREADS : FOLLOW_NOTHING);
	struct seized_process *process = map__find(&tracer->processes, request->pid);

	if (!process) {
		struct task_status status;
		bool is_alive = proc__read_status(tracer->proc, request->tid, &status) &&
				!strchr("ZX", status.state);

		report_state(tracer, request->pid, request->tid,
			     is_alive ? STOPS_NOT_PERMITTED : STOPS_AWAITED);
		return;
	}

	bool was_unwanted = process->is_unwanted;

	process->is_unwanted = false;
	if (is_whole && (is_new || was_unwanted))
		seize_others(tracer, request->pid);
}

static void set_enabled(struct event_tracer *tracer, bool enabled)
{
	tracer->options->is_enabled = enabled;
	vector__for_each(entry, &tracer->threads)
		if (enabled)
			review_signal(tracer, &entry->value);
		else
			set_signal(tracer, &entry->value, 0);
}

static void obey(void *context, const struct tracer_request *request)
{
	struct event_tracer *tracer = context;
	struct seized_process *process = map__find(&tracer->processes, request->pid);

	switch (request->kind) {
	case REQUEST_PAUSE:
	case REQUEST_RESUME:
		set_enabled(tracer, request->kind == REQUEST_RESUME);
		break;
	case REQUEST_FRAMES:
	case REQUEST_NO_FRAMES:
		thread_reader__set_layout(tracer->options->reader, request->pid,
					  tracer_request__layout(request));
		if (process)
			process->is_unwanted = request->kind == REQUEST_NO_FRAMES;
		break;
	default:
		obey_seizure(tracer, request);
	}
}

static void report_losses(struct event_tracer *tracer)
{
	const struct replaced_event *first = tracer->options->events.data;
	const struct record_builder builder = {
		.out = &tracer->link->out,
		.event = first->event,
		.trailer = { .time_ns = clock__read_ns(tracer->options->clock), .id = first->id },
	};

	if (tracer->nr_lost)
		record_builder__add_lost(&builder, tracer->nr_lost);
	tracer->nr_lost = 0;
}

static void tick(void *context)
{
	struct event_tracer *tracer = context;

	if (!tracer_link__is_full(tracer->link))
		report_losses(tracer);
	vector__for_each(entry, &tracer->threads) {
		struct seized_thread *thread = &entry->value;
		bool has_run = false;

		vector__for_each(event, &thread->events)
			has_run |= stop_event__has_run(event);
		if (has_run)
			review_signal(tracer, thread);
		else
			thread_files__close(&thread->files);
	}
}

/* What can wait until the thread runs again. */
static void complete_sample(struct event_tracer *tracer, struct seized_thread *thread,
			    struct sample *sample)
{
	struct task_activity activity = { 0 };

	thread_files__read_activity(&thread->files, &activity);
	sample->cpu = activity.cpu;
	sample__encode(sample, PERF_RECORD_MISC_USER, &tracer->link->out);
}

/* False if the stop is not for a sample. */
static bool read_sample(struct event_tracer *tracer, struct seized_thread *thread,
			const struct tracee *tracee, struct stop *stop, struct stop_sample *taken)
{
	vector__for_each(event, &thread->events) {
		if (!stop_event__raised(event, &stop->signal))
			continue;
		stop__swallow_signal(stop);
		taken->sample = (struct sample){ .event = event->replaced->event,
						 .id = event->replaced->id,
						 .pid = thread->pid,
						 .tid = thread->tid,
						 .time_ns = clock__read_ns(tracer->options->clock),
						 .period = stop_event__take_period(event) };
		if (!thread->signal || !taken->sample.period)
			return false;
		if (!tracer_link__is_full(tracer->link))
			return stop_sample__read(taken, tracer->options->reader, tracee,
						 &thread->history, &tracer->link->out);
		tracer->nr_lost++;
	}
	return false;
}

static void handle_seized(struct event_tracer *tracer, struct seized_thread *thread,
			  struct stop *stop)
{
	const struct seized_process *process = process_of(tracer, thread);
	struct stop_sample taken;
	struct tracee tracee;
	bool has_sample = false;

	if ((stop->kind == STOP_SIGNAL || stop->kind == STOP_TRAP) &&
	    tracee__read(&tracee, thread->tid)) {
		repair__suspend(&thread->repair, &tracee);
		has_sample = read_sample(tracer, thread, &tracee, stop, &taken);
		repair__restart_call(&thread->repair, &tracee, stop->signal.si_signo);
		repair__finish_transfer(&thread->repair, &tracee, stop->signal.si_signo,
					process->vdso_end);
	}
	if (!process->is_unwanted)
		stop__resume(stop, false);
	if (has_sample)
		complete_sample(tracer, thread, &taken.sample);
	if (process->is_unwanted) {
		forget_thread(tracer, stop->tid);
		stop__detach(stop);
	}
}

/* NULL for a process, which some calls of clone() make look like a thread. */
static struct seized_thread *note_birth(struct event_tracer *tracer, s32 tid)
{
	struct task_status status;

	if (!proc__read_status(tracer->proc, tid, &status) || status.tgid == tid)
		return NULL;

	struct seized_thread *thread = add_thread(tracer, status.tgid, tid);

	set_signal(tracer, thread, process_of(tracer, thread)->usual_signal);
	return thread;
}

static void handle_stop(void *context, struct stop *stop)
{
	struct event_tracer *tracer = context;
	struct seized_thread *thread = NULL;

	if (stop->kind == STOP_EXEC) {
		tracer->has_withheld_privileges |= !privileges__restore(stop->tid);
		forget_thread(tracer, stop__former_tid(stop));
	} else if (stop->kind != STOP_EXIT) {
		thread = map__find(&tracer->threads, stop->tid) ?: note_birth(tracer, stop->tid);
	}
	if (thread) {
		handle_seized(tracer, thread, stop);
	} else {
		forget_thread(tracer, stop->tid);
		stop__detach(stop);
	}
}

/* The events stay open, so that a signal that is on its way is still known for what it is. */
static bool wind_down(void *context)
{
	set_enabled(context, false);
	stops__handle(handle_stop, context);
	report_losses(context);
	return true;
}

int event_tracer__run(struct tracer_link *link, void *options)
{
	static const struct tracer_operations operations = {
		.obey = obey, .tick = tick, .handle_stop = handle_stop, .wind_down = wind_down
	};
	struct event_tracer tracer = { .options = options, .link = link, .proc = proc__open() };

	srand48((long)clock__now_ns());
	tracer_link__serve(link, &operations, &tracer, REVIEW_EVERY_NS);
	return tracer.has_withheld_privileges ? EXIT_WITHHELD_PRIVILEGES : EXIT_SUCCESS;
}
