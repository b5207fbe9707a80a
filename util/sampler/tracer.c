#include "util/sampler/tracer.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/sampler/map-watch.h"
#include "util/sampler/repair.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* With this much that the reader has not taken, samples are counted as lost. */
#define MOST_UNREAD (64 * MIB)

enum {
	/* Threads that have not run for this many ticks take turns at being looked at. */
	TICKS_UNTIL_IDLE = 64,
	IDLE_LOOKS_PER_TICK = 16,
	/* A thread on another CPU stops within this, unless it is deep in the kernel. */
	LONGEST_SPIN_NS = 60 * NSEC_PER_USEC,
	/* Threads that stop without pause must not hold up the ticks. */
	STOPS_PER_TURN = 64,
	CALL_STOP = SIGTRAP | 0x80,
};

struct traced_thread {
	s32 pid, tid;
	struct thread_files files;
	struct task_activity activity;
	struct cpu_usage at_rest; /* as of when it was last seen not running */
	s64 sampled_ns;		  /* how much of its CPU time is accounted for */
	u64 last_active_tick;
	bool is_interrupted;
	struct repair repair;
};

struct tracer {
	struct tracer_options options;
	struct strbuf *out;
	int proc;
	bool is_enabled, is_leaving;
	u64 nr_ticks, nr_lost;
	MAP(s32, struct traced_thread) threads;
	MAP(s32, struct map_watch) maps; /* by pid */
	struct map_ids ids;
	struct strbuf stack;
};

struct tracer *tracer__new(const struct tracer_options *options, struct strbuf *out)
{
	struct tracer *tracer = NEW(struct tracer);

	tracer->options = *options;
	tracer->out = out;
	tracer->proc = proc__open();
	return tracer;
}

void tracer__delete(struct tracer *tracer)
{
	if (!tracer)
		return;
	vector__for_each(entry, &tracer->maps)
		map_watch__exit(&entry->value);
	vector__for_each(entry, &tracer->threads)
		thread_files__close(&entry->value.files);
	map__free(&tracer->maps);
	map__free(&tracer->threads);
	map_ids__exit(&tracer->ids);
	strbuf__exit(&tracer->stack);
	fd__close(&tracer->proc);
	free(tracer);
}

/* For records about what the thread does now. */
static struct record_builder builder_for(const struct tracer *tracer,
					 const struct traced_thread *thread)
{
	const struct event *event = tracer->options.event;

	return (struct record_builder){ tracer->out,
					event,
					{ clock__read_ns(event->attr.clockid), event->ids.data[0],
					  thread->pid, thread->tid, thread->activity.cpu } };
}

static struct map_reporter reporter_for(struct tracer *tracer, const struct traced_thread *thread)
{
	return (struct map_reporter){ builder_for(tracer, thread), &tracer->ids,
				      tracer->options.data_maps };
}

static void report_task(const struct tracer *tracer, const struct traced_thread *thread, u32 type,
			s32 parent)
{
	struct record_builder builder = builder_for(tracer, thread);
	struct task_record task = { thread->pid, parent, thread->tid, parent,
				    builder.trailer.time_ns };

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

		record_builder__add_comm(
			&builder,
			&(struct comm_record){ thread->pid, thread->tid, thread->activity.name },
			comm_misc);
	}
	return true;
}

/* A period's credit lets a task that lives for less still get a whole sample, if a tick hits it. */
static void start_accounting(const struct tracer *tracer, struct traced_thread *thread)
{
	thread_files__read_usage(&thread->files, &thread->at_rest);
	thread->sampled_ns = (s64)(thread->at_rest.time_ns - tracer->options.period_ns);
	thread->last_active_tick = tracer->nr_ticks;
}

static struct traced_thread *add_thread(struct tracer *tracer, s32 pid, s32 tid)
{
	struct traced_thread *thread = map__at(&tracer->threads, tid);

	thread_files__close(&thread->files);
	*thread = (struct traced_thread){ pid, tid, { tracer->proc, tid } };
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

int tracer__attach(struct tracer *tracer, struct target *target, s32 *refused)
{
	bool inherits = !target->options->no_inherit && !target->options->tids.count;
	long options =
		PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
		(inherits ? PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
	int errnum = 0;

	if (target->is_command)
		wait_until_held(tracer, target->pids.data[0]);
	for (size_t next = 0, nr_traced = SIZE_MAX; nr_traced != tracer->threads.count;) {
		nr_traced = tracer->threads.count;
		/* Threads that are exiting, or were inherited meanwhile, refuse too. */
		for (; next < target->threads.count; next++) {
			struct target_thread thread = target->threads.data[next];

			if (ptrace(PTRACE_SEIZE, thread.tid, 0, options) == 0) {
				add_thread(tracer, thread.pid, thread.tid);
				map__entry(&tracer->maps, thread.pid);
			} else {
				errnum = errno;
			}
		}
		target__find_new_threads(target);
	}
	vector__for_each(pid, &target->pids) {
		*refused = *pid;
		if (!map__find(&tracer->maps, *pid))
			return errnum ?: ESRCH;
	}
	return 0;
}

void tracer__set_enabled(struct tracer *tracer, bool enabled)
{
	if (enabled && !tracer->is_enabled)
		vector__for_each(entry, &tracer->threads)
			start_accounting(tracer, &entry->value);
	tracer->is_enabled = enabled;
}

static void interrupt(struct traced_thread *thread)
{
	thread->is_interrupted = ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0) == 0;
}

/*
 * Returns whether it interrupted the thread. One that has had no turn since its last stop is left
 * alone, or it might never get anywhere.
 */
static bool look_at(struct tracer *tracer, struct traced_thread *thread)
{
	struct cpu_usage usage;

	if (thread->is_interrupted || thread->repair.stage ||
	    !thread_files__read_usage(&thread->files, &usage) ||
	    memcmp(&usage, &thread->at_rest, sizeof(usage)) == 0 ||
	    !read_activity(tracer, thread, 0))
		return false;
	thread->last_active_tick = tracer->nr_ticks;
	if (!thread->activity.is_runnable) {
		thread->at_rest = usage;
		return false;
	}

	/* What can be done while the thread still runs does not slow it down. */
	struct map_reporter reporter = reporter_for(tracer, thread);

	map_watch__keep_up(map__at(&tracer->maps, thread->pid), thread->activity.mapped_bytes,
			   &reporter);
	interrupt(thread);
	return thread->is_interrupted;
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

static void take_sample(struct tracer *tracer, struct traced_thread *thread)
{
	const struct event *event = tracer->options.event;
	struct sample sample = {
		.event = event, .pid = thread->pid, .tid = thread->tid, .cpu = thread->activity.cpu
	};
	u64 registers[MOST_SAMPLED_REGS], sp;

	if (!tracer->is_enabled || !tracee__read_registers(&sample, registers, &sp) ||
	    !thread_files__read_usage(&thread->files, &thread->at_rest))
		return;
	sample.period = take_period(tracer, thread);
	if (!sample.period)
		return;
	if (tracer->out->count > MOST_UNREAD) {
		tracer->nr_lost++;
		return;
	}

	struct map_reporter reporter = reporter_for(tracer, thread);

	report_losses(tracer, &reporter.builder);
	map_watch__cover(map__at(&tracer->maps, thread->pid), sample.ip, &reporter);
	if (event->attr.sample_stack_user) {
		thread_memory__add_stack(&sample, sp, &tracer->stack);
		sample.stack_capacity = event->attr.sample_stack_user;
		sample.stack_size = MIN(sample.stack_size, sample.stack_capacity);
	}
	sample.time_ns = clock__read_ns(event->attr.clockid);
	sample__encode(&sample, PERF_RECORD_MISC_USER, tracer->out);
}

/* Any request waits until the thread is off its CPU, and only then are its figures final. */
static void note_rest(struct traced_thread *thread)
{
	ptrace(PTRACE_GETEVENTMSG, thread->tid, 0, &(unsigned long){ 0 });
	thread_files__read_usage(&thread->files, &thread->at_rest);
}

static void forget_maps(struct tracer *tracer, s32 pid)
{
	map_watch__exit(map__at(&tracer->maps, pid));
	map__remove(&tracer->maps, pid);
}

/* A leader's end is reported after those of all its threads. */
static void note_exit(struct tracer *tracer, s32 tid)
{
	struct traced_thread *thread = map__find(&tracer->threads, tid);

	if (!thread)
		return;
	report_task(tracer, thread, PERF_RECORD_EXIT, thread->pid);
	if (thread->pid == tid)
		forget_maps(tracer, tid);
	thread_files__close(&thread->files);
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
	return thread;
}

/* Whichever thread calls exec takes over the leader's tid. */
static void note_exec(struct tracer *tracer, s32 pid)
{
	unsigned long former = 0;
	bool was_leader = ptrace(PTRACE_GETEVENTMSG, pid, 0, &former) != 0 || (s32)former == pid;

	if (!was_leader)
		note_exit(tracer, (s32)former);
	forget_maps(tracer, pid);
	read_activity(tracer,
		      (was_leader ? map__find(&tracer->threads, pid) : NULL)
			      ?: add_thread(tracer, pid, pid),
		      PERF_RECORD_MISC_COMM_EXEC);
	if (tracer->options.starts_at_exec)
		tracer__set_enabled(tracer, true);
	tracer->options.starts_at_exec = false;
}

static void handle_stop(struct tracer *tracer, s32 tid, int signal, int event)
{
	if (event == PTRACE_EVENT_EXEC)
		note_exec(tracer, tid);

	struct traced_thread *thread = map__find(&tracer->threads, tid) ?: note_birth(tracer, tid);
	bool is_trap = event == PTRACE_EVENT_STOP && signal == SIGTRAP;
	bool is_call_stop = !event && signal == CALL_STOP;
	bool ends_transfer = is_call_stop && thread->repair.stage == REPAIR_TRANSFERRING;
	int delivered = event || is_call_stop ? 0 : signal;

	repair__follow(&thread->repair, tid, is_call_stop);
	if (thread->is_interrupted || ends_transfer)
		take_sample(tracer, thread);
	else if (event)
		note_rest(thread);
	thread->is_interrupted = false; /* a stop of any kind uses the interrupt up */
	/* A traced thread is woken even by the signals that it ignores. */
	if (is_trap || delivered)
		repair__begin(&thread->repair, tid, delivered);
	if (tracer->is_leaving)
		repair__abandon(&thread->repair, tid);

	/* Under job control it stays stopped until a SIGCONT, as it would untraced. */
	if (event == PTRACE_EVENT_STOP && !is_trap)
		ptrace(PTRACE_LISTEN, tid, 0, 0);
	else
		ptrace(thread->repair.stage ? PTRACE_SYSCALL : PTRACE_CONT, tid, 0,
		       (long)delivered);
}

size_t tracer__handle_stops(struct tracer *tracer)
{
	for (size_t i = 0; i < STOPS_PER_TURN; i++) {
		int status;
		s32 tid = waitpid(-1, &status, __WALL | WNOHANG);

		if (tid <= 0)
			return i;
		if (WIFSTOPPED(status))
			handle_stop(tracer, tid, WSTOPSIG(status), status >> 16);
		else
			note_exit(tracer, tid);
	}
	raise(SIGCHLD); /* there may be more */
	return STOPS_PER_TURN;
}

/* A stopped thread would also have to wait for the tracer to wake up, if that went to sleep. */
static void spin_for_stops(struct tracer *tracer, size_t nr_expected)
{
	u64 deadline_ns = clock__now_ns() + LONGEST_SPIN_NS;

	for (size_t nr_seen = 0; nr_seen < nr_expected && clock__now_ns() < deadline_ns;)
		nr_seen += tracer__handle_stops(tracer);
}

void tracer__tick(struct tracer *tracer)
{
	size_t count = tracer->threads.count, nr_elsewhere = 0;
	int own_cpu = sched_getcpu();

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

bool tracer__wind_down(struct tracer *tracer)
{
	struct record_builder builder =
		builder_for(tracer, &(struct traced_thread){ NO_TASK, NO_TASK });
	bool is_done = true;

	tracer->is_enabled = false;
	tracer->is_leaving = true;
	report_losses(tracer, &builder);
	vector__for_each(entry, &tracer->threads) {
		struct traced_thread *thread = &entry->value;

		if (thread->repair.stage && !thread->is_interrupted)
			interrupt(thread);
		/* A leader that was interrupted as it exited never stops. */
		is_done &= !thread->repair.stage &&
			   !(thread->is_interrupted && read_activity(tracer, thread, 0) &&
			     thread->activity.is_runnable);
	}
	return is_done;
}
