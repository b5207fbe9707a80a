#include "util/sampler/ptrace/stop.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
	CALL_TRAP = SIGTRAP | 0x80,
	/* Threads that stop without pause must not hold up all else. */
	STOPS_PER_TURN = 64,
};

bool thread__seize(s32 tid, enum followed_tasks followed)
{
	long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC;

	if (followed != FOLLOW_NOTHING)
		options |= PTRACE_O_TRACECLONE;
	if (followed == FOLLOW_CHILDREN_TOO)
		options |= PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	return ptrace(PTRACE_SEIZE, tid, 0, options) == 0;
}

bool thread__interrupt(s32 tid)
{
	return ptrace(PTRACE_INTERRUPT, tid, 0, 0) == 0;
}

static enum stop_kind kind_of(const siginfo_t *cause)
{
	int event = MAX(cause->si_code, 0) >> 8;

	if (event == PTRACE_EVENT_STOP)
		return cause->si_signo == SIGTRAP ? STOP_TRAP : STOP_JOB_CONTROL;
	if (event)
		return event == PTRACE_EVENT_EXEC ? STOP_EXEC : STOP_CLONE;
	return cause->si_signo == SIGTRAP && cause->si_code == CALL_TRAP ? STOP_CALL : STOP_SIGNAL;
}

bool stop__take(struct stop *stop, s32 tid)
{
	siginfo_t child = { 0 }, cause;

	/* Without WNOWAIT, the kernel forgets the signal and relies on the tracer to name it. */
	if (waitid(tid ? P_PID : P_ALL, (id_t)tid, &child,
		   WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0 ||
	    !child.si_pid)
		return false;
	*stop = (struct stop){ .tid = child.si_pid, .kind = STOP_EXIT };
	/* A thread that has changed its tid obeys no request until its stop has been collected. */
	if (child.si_code == CLD_TRAPPED && child.si_status >> 8 == PTRACE_EVENT_EXEC)
		waitid(P_PID, (id_t)stop->tid, &child, WSTOPPED | WNOHANG | __WALL);
	/* gVisor's waitid() does not tell the kinds apart. */
	if (ptrace(PTRACE_GETSIGINFO, stop->tid, 0, &cause) == 0)
		stop->kind = kind_of(&cause);
	if (stop->kind == STOP_SIGNAL)
		stop->signal = cause;
	return true;
}

size_t stops__handle(void (*handle)(void *context, struct stop *stop), void *context)
{
	for (size_t i = 0; i < STOPS_PER_TURN; i++) {
		struct stop stop;

		if (!stop__take(&stop, 0))
			return i;
		handle(context, &stop);
	}
	raise(SIGCHLD); /* there may be more */
	return STOPS_PER_TURN;
}

void stop__swallow_signal(struct stop *stop)
{
	stop->signal = (siginfo_t){ 0 };
}

void stop__resume(const struct stop *stop, bool stops_at_calls)
{
	if (stop->kind == STOP_EXIT)
		waitpid(stop->tid, NULL, WNOHANG | __WALL);
	else if (stop->kind == STOP_JOB_CONTROL)
		ptrace(PTRACE_LISTEN, stop->tid, 0, 0);
	else
		ptrace(stops_at_calls ? PTRACE_SYSCALL : PTRACE_CONT, stop->tid, 0,
		       (long)stop->signal.si_signo);
}

void stop__detach(const struct stop *stop)
{
	if (stop->kind == STOP_EXIT)
		stop__resume(stop, false);
	else
		ptrace(PTRACE_DETACH, stop->tid, 0, (long)stop->signal.si_signo);
}

s32 stop__former_tid(const struct stop *stop)
{
	unsigned long tid;

	return ptrace(PTRACE_GETEVENTMSG, stop->tid, 0, &tid) == 0 ? (s32)tid : stop->tid;
}
