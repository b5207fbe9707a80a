#include "util/sampler/ptrace/tracer.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/sampler/cpu-times.h"
#include "util/sampler/ptrace/cpu-timers.h"
#include "util/sampler/ptrace/map-watch.h"
#include "util/sampler/ptrace/repair.h"
#include "util/sampler/ptrace/seccomp-check.h"
#include "util/sampler/ptrace/stop-sample.h"
#include "util/task/proc.h"

#include <sched.h>
#include <sys/syscall.h>

/* How often it is checked that the timers reach their threads. */
#define REVIEW_EVERY_NS (50 * NSEC_PER_MSEC)

enum {
	/* Threads that have not run for this many ticks take turns at being looked at. */
	TICKS_UNTIL_IDLE = 64,
	IDLE_LOOKS_PER_TICK = 16,
	/* A thread on another CPU stops within this, unless it is deep in the kernel. */
	LONGEST_SPIN_NS = 60 * NSEC_PER_USEC,
	/* A thread that has run for this many periods should have had a sample. */
	OVERDUE_PERIODS = 3,
	/* By chance, short tasks' samples may exceed their time by so much of the profile. */
	MOST_EXCESS_PERCENT = 2,
	/*
	 * A process that fails this often to change its timers is not interrupted for that again.
	 */
	MOST_FAILED_CHANGES = 4,
};

struct traced_thread {
	s32 pid, tid;
	struct thread_files files;
	struct task_activity activity;
	struct cpu_usage at_rest; /* as of when it was last seen not running */
	s64 sampled_ns;		  /* how much of its CPU time is accounted for */
	u64 last_active_tick;
	bool is_interrupted;
	struct stop_history history;
	struct repair repair;
	struct timer_change *change; /* that it is making */
};

struct traced_process {
	struct map_watch maps;
	struct cpu_timers timers;
	bool needs_first_stop; /* it was running already, and lacks timers */
	unsigned int nr_failed_changes;
};

struct tracer {
	struct tracer_options options;
	struct tracer_link *link;
	int proc;
	bool is_enabled, is_leaving, has_missed_threads;
	u64 nr_ticks, nr_lost;
	u64 timed_ns;  /* the weight of all samples from timers */
	s64 excess_ns; /* of ended threads' samples over their CPU time */
	MAP(s32, struct traced_thread) threads;
	MAP(s32, struct traced_process) processes;
	struct timer_settings timer_settings;
	struct map_ids ids;
};

struct tracer *tracer__new(const struct tracer_options *options, struct tracer_link *link)
{
	struct tracer *tracer = NEW(struct tracer);

	tracer->options = *options;
	tracer->link = link;
	tracer->proc = proc__open();
	timer_settings__init(&tracer->timer_settings, options->period_ns);
	return tracer;
}

static void traced_thread__exit(struct traced_thread *thread)
{
	thread_files__close(&thread->files);
	repair__exit(&thread->repair);
	free(thread->change);
}

static void traced_process__exit(struct traced_process *process)
{
	map_watch__exit(&process->maps);
	cpu_timers__exit(&process->timers);
}

void tracer__delete(struct tracer *tracer)
{
	if (!tracer)
		return;
	vector__for_each(entry, &tracer->processes)
		traced_process__exit(&entry->value);
	vector__for_each(entry, &tracer->threads)
		traced_thread__exit(&entry->value);
	timer_settings__exit(&tracer->timer_settings);
	map__free(&tracer->processes);
	map__free(&tracer->threads);
	map_ids__exit(&tracer->ids);
	fd__close(&tracer->proc);
	free(tracer);
}

static struct traced_process *process_of(struct tracer *tracer, const struct traced_thread *thread)
{
	return map__at(&tracer->processes, thread->pid);
}

/* For records about what the thread does now. */
static struct record_builder builder_for(const struct tracer *tracer,
					 const struct traced_thread *thread)
{
	const struct event *event = tracer->options.event;

	return (struct record_builder){ .out = &tracer->link->out,
					.event = event,
					.trailer = { .time_ns = clock__read_ns(event->attr.clockid),
						     .id = event->ids.data[0],
						     .pid = thread->pid,
						     .tid = thread->tid,
						     .cpu = thread->activity.cpu } };
}

static struct map_reporter reporter_for(struct tracer *tracer, const struct traced_thread *thread)
{
	return (struct map_reporter){ .builder = builder_for(tracer, thread),
				      .ids = &tracer->ids,
				      .data_maps = tracer->options.data_maps };
}

static void report_task(const struct tracer *tracer, const struct traced_thread *thread, u32 type,
			s32 parent)
{
	struct record_builder builder = builder_for(tracer, thread);
	struct task_record task = { .pid = thread->pid,
				    .ppid = parent,
				    .tid = thread->tid,
				    .ptid = parent,
				    .time_ns = builder.trailer.time_ns };

	record_builder__add(&builder, type, 0, &task, sizeof(task));
}

/* Reports the thread's name if it has changed, and always for an exec. */
static bool read_activity(const struct tracer *tracer, struct traced_thread *thread, u16 comm_misc)
{
	struct task_activity before = thread->activity;

	if (!thread_files__read_activity(&thread->files, &thread->activity))
		return false;
	if (comm_misc || !text__equal(before.name, thread->activity.name)) {
		struct record_builder builder = builder_for(tracer, thread);

		record_builder__add_comm(&builder,
					 &(struct comm_record){ .pid = thread->pid,
								.tid = thread->tid,
								.name = thread->activity.name },
					 comm_misc);
	}
	return true;
}

/* A period's credit lets a task that lives for less still get a whole sample, if a tick hits it. */
static void start_accounting(const struct tracer *tracer, struct traced_thread *thread)
{
	u64 credit_ns = tracer->options.interrupts ? tracer->options.period_ns : 0;

	thread_files__read_usage(&thread->files, &thread->at_rest);
	thread->sampled_ns = (s64)(thread->at_rest.time_ns - credit_ns);
	thread->last_active_tick = tracer->nr_ticks;
}

static void want_timer(struct tracer *tracer, const struct traced_thread *thread)
{
	struct traced_process *process = process_of(tracer, thread);

	if (!tracer->options.interrupts && !tracer->is_leaving)
		cpu_timers__add(&process->timers, thread->tid);
}

static struct traced_thread *add_thread(struct tracer *tracer, s32 pid, s32 tid)
{
	struct traced_thread *thread = map__at(&tracer->threads, tid);

	traced_thread__exit(thread);
	*thread = (struct traced_thread){ .pid = pid,
					  .tid = tid,
					  .files = { .proc = tracer->proc, .tid = tid } };
	start_accounting(tracer, thread);
	thread_files__close(&thread->files);
	return thread;
}

/* A held command names prof as its tracer before it blocks, for the sake of Yama. */
static void wait_until_held(const struct tracer *tracer, s32 pid)
{
	struct task_status status;

	while (proc__read_status(tracer->proc, pid, &status) && strchr("RD", status.state))
		usleep(200);
}

/* Returns why the last thread to refuse did so. */
static int seize_all(struct tracer *tracer, struct target *target)
{
	bool inherits = !target->options->no_inherit && !target->options->tids.count;
	int errnum = ESRCH;

	for (size_t next = 0, nr_traced = SIZE_MAX; nr_traced != tracer->threads.count;) {
		nr_traced = tracer->threads.count;
		/* Threads that are exiting, or were inherited meanwhile, refuse too. */
		for (; next < target->threads.count; next++) {
			struct target_thread found = target->threads.data[next];

			if (!thread__seize(found.tid,
					   inherits ? FOLLOW_CHILDREN_TOO : FOLLOW_NOTHING)) {
				errnum = errno;
				continue;
			}

			struct traced_thread *thread = add_thread(tracer, found.pid, found.tid);

			process_of(tracer, thread)->needs_first_stop = !target->is_command;
			if (!target->is_command) /* which gets its timer at exec */
				want_timer(tracer, thread);
		}
		target__find_new_threads(target);
	}
	return errnum;
}

/* Whether the process's seccomp filters, if it has any, are known to allow timers. */
static bool vouch_for_filters(struct tracer *tracer, s32 pid)
{
	struct thread_status status;

	if (!seccomp__allows_timers_in(pid))
		return false;
	if (thread_status__read(&status, pid) && status.nr_seccomp_filters)
		tracer->timer_settings.nr_known_filters = status.nr_seccomp_filters;
	return true;
}

struct attach_result tracer__attach(struct tracer *tracer, struct target *target)
{
	if (target->is_command)
		wait_until_held(tracer, target->pids.data[0]);
	vector__for_each(pid, &target->pids)
		if (!tracer->options.interrupts && !vouch_for_filters(tracer, *pid))
			return (struct attach_result){ .outcome = ATTACH_FILTERED, .pid = *pid };

	int errnum = seize_all(tracer, target);

	vector__for_each(pid, &target->pids)
		if (!map__find(&tracer->processes, *pid))
			return (struct attach_result){ .outcome = ATTACH_FAILED,
						       .errnum = errnum,
						       .pid = *pid };
	return (struct attach_result){ .outcome = ATTACHED };
}

static void set_enabled(struct tracer *tracer, bool enabled)
{
	if (enabled && !tracer->is_enabled)
		vector__for_each(entry, &tracer->threads)
			start_accounting(tracer, &entry->value);
	tracer->is_enabled = enabled;
}

/*
 * A sample stands for one period, or less if the thread got less. Time that ticks have missed is
 * spread over the next few, since nothing says that it was spent where this one is.
 */
static u64 take_period(const struct tracer *tracer, struct traced_thread *thread)
{
	s64 period = (s64)tracer->options.period_ns;
	s64 owed = (s64)thread->at_rest.time_ns - thread->sampled_ns;
	s64 taken = owed < period / 2 ? 0 : MIN(owed, period) + MAX(owed - 2 * period, 0) / 4;

	thread->sampled_ns += taken;
	return (u64)taken;
}

static void report_losses(struct tracer *tracer, const struct record_builder *builder)
{
	const u64 body[] = { builder->trailer.id, tracer->nr_lost };

	if (tracer->nr_lost)
		record_builder__add(builder, PERF_RECORD_LOST, 0, body, sizeof(body));
	tracer->nr_lost = 0;
}

/* With no `tracee`, it is a reading: time of which nothing more is known. */
static void add_sample(struct tracer *tracer, struct traced_thread *thread,
		       const struct tracee *tracee, u64 period_ns)
{
	const struct event *event = tracer->options.event;
	struct stop_sample taken;
	struct sample *sample = &taken.sample;

	if (!tracer->is_enabled || !period_ns)
		return;
	if (tracer_link__is_full(tracer->link)) {
		tracer->nr_lost++;
		return;
	}
	read_activity(tracer, thread, 0);

	struct map_reporter reporter = reporter_for(tracer, thread);

	report_losses(tracer, &reporter.builder);
	*sample = (struct sample){ .event = event,
				   .pid = thread->pid,
				   .tid = thread->tid,
				   .cpu = thread->activity.cpu,
				   .time_ns = reporter.builder.trailer.time_ns +
					      1, /* after its maps */
				   .period = period_ns };
	if (tracee) {
		if (!stop_sample__read(&taken, tracer->options.reader, tracee, &thread->history,
				       &tracer->link->out))
			return;
		map_watch__cover(&process_of(tracer, thread)->maps, sample,
				 thread->activity.mapped_bytes, &reporter);
	} else {
		sample->event = tracer->options.readings;
		sample->ip = CPU_TIMES_UNREACHED;
	}
	sample__encode(sample, PERF_RECORD_MISC_USER, &tracer->link->out);
}

static s64 unsampled_ns(const struct traced_thread *thread)
{
	return (s64)thread->at_rest.time_ns - thread->sampled_ns;
}

static bool is_overdue(const struct tracer *tracer, const struct traced_thread *thread)
{
	return unsampled_ns(thread) > OVERDUE_PERIODS * (s64)tracer->options.period_ns;
}

static void write_off_unsampled(struct tracer *tracer, struct traced_thread *thread)
{
	s64 time_ns = MAX(unsampled_ns(thread), 0);

	thread->sampled_ns += time_ns;
	add_sample(tracer, thread, NULL, (u64)time_ns);
}

static void close_account(struct tracer *tracer, struct traced_thread *thread)
{
	if (thread_files__read_usage(&thread->files, &thread->at_rest) &&
	    is_overdue(tracer, thread))
		write_off_unsampled(tracer, thread);
	thread_files__close(&thread->files);
}

/*
 * A short task that a tick hits gets a whole period, which stands for those that ticks miss too.
 * Once ticks have hit too many, a sample stands only for its own thread's time.
 */
static bool has_excess(const struct tracer *tracer)
{
	return tracer->excess_ns > (s64)(tracer->timed_ns * MOST_EXCESS_PERCENT / 100 +
					 tracer->timer_settings.period_ns);
}

/* A signal is late after a long call, which is where the time went, or after it was blocked. */
static void take_timed_sample(struct tracer *tracer, struct traced_thread *thread,
			      const struct tracee *tracee, u64 nr_periods)
{
	u64 period_ns = tracer->timer_settings.period_ns, time_ns = nr_periods * period_ns;
	u64 credit_ns = has_excess(tracer) ? 0 : period_ns;
	struct call call;

	if ((nr_periods > 1 || !credit_ns) &&
	    thread_files__read_usage(&thread->files, &thread->at_rest)) {
		if (nr_periods > 1 && tracee__read_call(tracee, &call) &&
		    call.number == SYS_rt_sigprocmask) {
			write_off_unsampled(tracer, thread);
			return;
		}
		time_ns = MIN(time_ns, (u64)MAX(unsampled_ns(thread), 0) + credit_ns);
	}
	tracer->timed_ns += time_ns;
	thread->sampled_ns += (s64)time_ns;
	add_sample(tracer, thread, tracee, time_ns);
}

static void forget_process(struct tracer *tracer, s32 pid)
{
	traced_process__exit(map__at(&tracer->processes, pid));
	map__remove(&tracer->processes, pid);
	thread_reader__set_layout(tracer->options.reader, pid, NULL);
}

/* A leader's end is reported after those of all its threads. */
static void note_exit(struct tracer *tracer, s32 tid)
{
	struct traced_thread *thread = map__find(&tracer->threads, tid);

	if (!thread)
		return;
	close_account(tracer, thread);
	/* The time check makes a row of a larger shortfall, which samples must not fill again. */
	if (tracer->is_enabled)
		tracer->excess_ns = MAX(tracer->excess_ns - unsampled_ns(thread), -MOST_CHANCE_NS);
	report_task(tracer, thread, PERF_RECORD_EXIT, thread->pid);
	cpu_timers__remove(&process_of(tracer, thread)->timers, tid);
	if (thread->pid == tid)
		forget_process(tracer, tid);
	traced_thread__exit(thread);
	map__remove(&tracer->threads, tid);
}

/* A new task's first stop may be reported before its parent's, so it is /proc that is asked. */
static struct traced_thread *note_birth(struct tracer *tracer, s32 tid)
{
	struct task_status status;
	bool is_known = proc__read_status(tracer->proc, tid, &status);
	struct traced_thread *thread = add_thread(tracer, is_known ? status.tgid : tid, tid);

	report_task(tracer, thread, PERF_RECORD_FORK,
		    thread->pid == tid ? status.ppid : thread->pid);
	read_activity(tracer, thread, 0);
	want_timer(tracer, thread);
	return thread;
}

/* The kernel has deleted the process's timers. */
static void note_exec(struct tracer *tracer, const struct stop *stop)
{
	s32 pid = stop->tid, former = stop__former_tid(stop);
	struct traced_thread *thread = former == pid ? map__find(&tracer->threads, pid) : NULL;

	if (former != pid)
		note_exit(tracer, former);
	forget_process(tracer, pid);
	thread = thread ?: add_thread(tracer, pid, pid);
	thread->history = (struct stop_history){ 0 };
	free(TAKE(thread->change));
	read_activity(tracer, thread, PERF_RECORD_MISC_COMM_EXEC);
	want_timer(tracer, thread);
	if (tracer->options.starts_at_exec)
		set_enabled(tracer, true);
	tracer->options.starts_at_exec = false;
}

static u64 vdso_end_of(struct tracer *tracer, const struct traced_thread *thread)
{
	struct map_reporter reporter = reporter_for(tracer, thread);

	return map_watch__vdso_end(&process_of(tracer, thread)->maps, &reporter);
}

/* The thread must be about to return to user mode, with no signal to take. */
static void change_timers(struct tracer *tracer, struct traced_thread *thread)
{
	struct traced_process *process = process_of(tracer, thread);

	if (thread->change || !cpu_timers__need_change(&process->timers))
		return;
	thread->change = cpu_timers__start_change(&process->timers, &tracer->timer_settings,
						  thread->tid, vdso_end_of(tracer, thread));
	process->nr_failed_changes = thread->change ? 0 : process->nr_failed_changes + 1;
}

static void follow_change(struct tracer *tracer, struct traced_thread *thread)
{
	enum injection_progress progress = injection__follow(&thread->change->injection);

	if (progress == INJECTION_RUNNING)
		return;

	AUTO_FREE struct timer_change *change = TAKE(thread->change);
	struct traced_process *process = process_of(tracer, thread);

	process->needs_first_stop &= process->timers.outdated.count > 0;
	if (progress != INJECTION_DONE)
		return;
	cpu_timers__finish_change(&process->timers, change);
	change_timers(tracer, thread);
	if (thread->change) /* the thread has not run in between */
		thread->change->injection.stopped = change->injection.stopped;
}

static void yield_to_signal(struct tracer *tracer, struct traced_thread *thread, int signal)
{
	if (!thread->change || !injection__yield_to_signal(&thread->change->injection, signal))
		return;
	cpu_timers__undo_change(&process_of(tracer, thread)->timers, thread->change);
	free(TAKE(thread->change));
}

/* Takes the sample that a signal or a trap may stand for, and mends the call that it broke into. */
static void handle_wakeup(struct tracer *tracer, struct traced_thread *thread, struct stop *stop)
{
	bool is_timer = cpu_timers__raised(&stop->signal);
	struct tracee tracee;

	if (!tracee__read(&tracee, thread->tid))
		return;

	bool may_be_short = repair__suspend(&thread->repair, &tracee) || !is_timer ||
			    tracer->timer_settings.is_user_time;

	if (is_timer) {
		take_timed_sample(tracer, thread,
				  thread->change ? &thread->change->injection.resumed : &tracee,
				  cpu_timers__take_signal(&process_of(tracer, thread)->timers,
							  thread->tid, &stop->signal));
		stop__swallow_signal(stop);
	} else if (tracer->options.interrupts && thread->is_interrupted &&
		   thread_files__read_usage(&thread->files, &thread->at_rest)) {
		add_sample(tracer, thread, &tracee, take_period(tracer, thread));
	}
	repair__restart_call(&thread->repair, &tracee, stop->signal.si_signo);
	if (may_be_short)
		repair__finish_transfer(&thread->repair, &tracee, stop->signal.si_signo,
					vdso_end_of(tracer, thread));
}

static void handle_stop(void *context, struct stop *stop)
{
	struct tracer *tracer = context;

	if (stop->kind == STOP_EXIT) {
		note_exit(tracer, stop->tid);
		stop__resume(stop, false);
		return;
	}
	if (stop->kind == STOP_EXEC)
		note_exec(tracer, stop);

	struct traced_thread *thread =
		map__find(&tracer->threads, stop->tid) ?: note_birth(tracer, stop->tid);
	bool is_wakeup = stop->kind == STOP_SIGNAL || stop->kind == STOP_TRAP;

	if (is_wakeup)
		handle_wakeup(tracer, thread, stop);
	if (stop->signal.si_signo)
		yield_to_signal(tracer, thread, stop->signal.si_signo);
	else if (stop->kind == STOP_CALL && thread->change)
		follow_change(tracer, thread);
	else if (stop->kind == STOP_EXEC || is_wakeup)
		change_timers(tracer, thread);
	thread->is_interrupted = false; /* a stop of any kind uses the interrupt up */
	stop__resume(stop, thread->change);
}

/*
 * Returns whether it interrupted the thread. One that has had no turn since its last stop is left
 * alone, or it might never get anywhere.
 */
static bool interrupt_if_running(struct tracer *tracer, struct traced_thread *thread,
				 const struct cpu_usage *usage)
{
	if (thread->is_interrupted || !read_activity(tracer, thread, 0))
		return false;
	if (thread->activity.is_runnable)
		thread->is_interrupted = thread__interrupt(thread->tid);
	else
		thread->at_rest = *usage;
	return thread->is_interrupted;
}

static void review_timer(struct tracer *tracer, struct traced_thread *thread,
			 const struct cpu_usage *usage)
{
	thread->at_rest = *usage;

	bool is_late = is_overdue(tracer, thread);
	bool is_heard =
		cpu_timers__review(&process_of(tracer, thread)->timers, thread->tid, is_late);

	if (is_late && (!is_heard || tracer->timer_settings.is_user_time))
		write_off_unsampled(tracer, thread);
	tracer->has_missed_threads |= is_late && !is_heard;
}

/* Returns whether it interrupted the thread. */
static bool look_at(struct tracer *tracer, struct traced_thread *thread)
{
	struct cpu_usage usage;

	if (!thread_files__read_usage(&thread->files, &usage) ||
	    memcmp(&usage, &thread->at_rest, sizeof(usage)) == 0)
		return false;
	thread->last_active_tick = tracer->nr_ticks;
	if (tracer->options.interrupts)
		return interrupt_if_running(tracer, thread, &usage);
	review_timer(tracer, thread, &usage);
	return false;
}

/* A stopped thread would also have to wait for the tracer to wake up, if that went to sleep. */
static void spin_for_stops(struct tracer *tracer, size_t nr_expected)
{
	u64 deadline_ns = clock__now_ns() + LONGEST_SPIN_NS;

	for (size_t nr_seen = 0; nr_seen < nr_expected && clock__now_ns() < deadline_ns;)
		nr_seen += stops__handle(handle_stop, tracer);
}

/* Interrupts the process's thread that would mind it least, unless even that one minds too much. */
static void ask_for_stop(struct tracer *tracer, s32 pid, enum interrupt_risk most_risk)
{
	struct traced_thread *best = NULL;

	vector__for_each(entry, &tracer->threads) {
		struct traced_thread *thread = &entry->value;

		if (thread->pid == pid && thread->change)
			return;
	}
	vector__for_each(entry, &tracer->threads) {
		struct traced_thread *thread = &entry->value;

		if (thread->pid != pid || thread->is_interrupted)
			continue;

		enum interrupt_risk risk = interrupt_risk__of(thread->tid);

		if (risk < most_risk || (risk == most_risk && !best)) {
			best = thread;
			most_risk = risk;
		}
		if (risk == RISK_NONE)
			break;
	}
	if (best)
		best->is_interrupted = thread__interrupt(best->tid);
}

/*
 * A busy process changes its timers at its next sample, and others must be asked. Returns whether
 * any has yet to do so. The timers of threads that have ended can wait until the end.
 */
static bool ask_for_timer_changes(struct tracer *tracer)
{
	bool is_waiting = false;

	vector__for_each(entry, &tracer->processes) {
		const struct traced_process *process = &entry->value;
		const struct cpu_timers *timers = &process->timers;

		if (process->nr_failed_changes >= MOST_FAILED_CHANGES ||
		    !(tracer->is_leaving ? timers->unwanted.count : timers->outdated.count))
			continue;
		ask_for_stop(tracer, entry->key,
			     process->needs_first_stop ? RISK_TRANSFER : RISK_RESTART);
		is_waiting = true;
	}
	return is_waiting;
}

static void tick(void *context)
{
	struct tracer *tracer = context;
	size_t count = tracer->threads.count, nr_elsewhere = 0;
	int own_cpu = sched_getcpu();

	ask_for_timer_changes(tracer);
	if (!tracer->is_enabled || !count)
		return;

	size_t first_idle = ++tracer->nr_ticks * IDLE_LOOKS_PER_TICK % count;

	for (size_t i = 0; i < count; i++) {
		struct traced_thread *thread =
			&tracer->threads.data[(first_idle + i) % count].value;
		bool is_idle = tracer->nr_ticks - thread->last_active_tick >= TICKS_UNTIL_IDLE;

		if (!is_idle || i < IDLE_LOOKS_PER_TICK)
			nr_elsewhere += look_at(tracer, thread) && thread->activity.cpu != own_cpu;
		if (is_idle)
			thread_files__close(&thread->files);
	}
	spin_for_stops(tracer, nr_elsewhere);
}

static bool wind_down(void *context)
{
	struct tracer *tracer = context;
	struct record_builder builder =
		builder_for(tracer, &(struct traced_thread){ .pid = NO_TASK, .tid = NO_TASK });
	bool is_busy = false;

	if (tracer->is_enabled)
		vector__for_each(entry, &tracer->threads)
			close_account(tracer, &entry->value);
	tracer->is_enabled = false;
	tracer->is_leaving = true;
	report_losses(tracer, &builder);
	vector__for_each(entry, &tracer->threads) {
		struct traced_thread *thread = &entry->value;

		cpu_timers__remove(&process_of(tracer, thread)->timers, thread->tid);
		/* A leader that was interrupted as it exited never stops. */
		is_busy |= thread->change ||
			   (thread->is_interrupted && read_activity(tracer, thread, 0) &&
			    thread->activity.is_runnable);
	}
	return !ask_for_timer_changes(tracer) && !is_busy;
}

static void obey(void *context, const struct tracer_request *request)
{
	struct tracer *tracer = context;

	if (request->kind == REQUEST_PAUSE || request->kind == REQUEST_RESUME)
		set_enabled(tracer, request->kind == REQUEST_RESUME);
	else
		thread_reader__set_layout(tracer->options.reader, request->pid,
					  tracer_request__layout(request));
}

void tracer__serve(struct tracer *tracer)
{
	static const struct tracer_operations operations = {
		.obey = obey, .tick = tick, .handle_stop = handle_stop, .wind_down = wind_down
	};

	tracer_link__serve(tracer->link, &operations, tracer,
			   tracer->options.interrupts ? tracer->options.period_ns
						      : REVIEW_EVERY_NS);
}

bool tracer__has_missed_threads(const struct tracer *tracer)
{
	return tracer->has_missed_threads;
}
