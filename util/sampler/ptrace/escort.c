#include "util/sampler/ptrace/escort.h"

#include "util/base/clock.h"
#include "util/base/pool.h"
#include "util/sampler/ptrace/privileges.h"
#include "util/sampler/ptrace/stop.h"
#include "util/task/proc.h"

/* Of the command's CPU time, which no load on the machine stretches. */
#define LONGEST_START_NS (200 * NSEC_PER_MSEC)
#define PATIENCE_NS (10 * NSEC_PER_MSEC)

struct escort {
	struct workload *workload;
	escort_step *step;
	void *context;
};

static bool is_asleep(s32 pid)
{
	AUTO_FD proc = proc__open();
	struct task_status status;

	return !proc__read_status(proc, pid, &status) || status.state == 'S';
}

static bool is_under_way(s32 pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) != 0 || clock__read_ns(clock) > LONGEST_START_NS;
}

/* False if there is no use in waiting. */
static bool await_stop(s32 pid, bool has_started, struct stop *stop)
{
	const struct timespec patience = { .tv_nsec = PATIENCE_NS };
	sigset_t stopped;

	sigemptyset(&stopped);
	sigaddset(&stopped, SIGCHLD);
	while (!stop__take(stop, pid))
		if (sigtimedwait(&stopped, NULL, &patience) < 0 && has_started &&
		    (is_asleep(pid) || is_under_way(pid)))
			return false;
	return stop->kind != STOP_EXIT;
}

/* A tracer that ends lets its tracee go, even from a system call, which nothing else can. */
static void *trace(void *argument)
{
	const struct escort *escort = argument;
	s32 pid = escort->workload->pid;
	bool is_seized = thread__seize(pid, FOLLOW_NOTHING), has_started = false;
	struct stop stop;

	workload__let_go(escort->workload);
	while (is_seized && await_stop(pid, has_started, &stop)) {
		bool is_privileged = stop.kind == STOP_EXEC && privileges__are_due(pid);

		has_started |= stop.kind == STOP_EXEC;
		if (is_privileged)
			privileges__restore(pid);
		if (is_privileged || stop.kind == STOP_JOB_CONTROL ||
		    (has_started && (escort->step(escort->context) || is_under_way(pid)))) {
			stop__detach(&stop);
			break;
		}
		stop__resume(&stop, has_started);
	}
	return NULL;
}

void workload__escort(struct workload *workload, escort_step *step, void *context)
{
	struct escort escort = { .workload = workload, .step = step, .context = context };
	pthread_t tracer;

	if (!thread__start(&tracer, trace, &escort))
		return;
	pthread_join(tracer, NULL);
	/* The tracer may have taken the one that tells of the command's end. */
	kill(getpid(), SIGCHLD);
}
