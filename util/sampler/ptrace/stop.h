/*
 * Seizing threads with ptrace, and taking their stops. It does not matter here what raises the
 * signal that stops a thread for a sample.
 *
 * A stop stays the kernel's until the thread is resumed. So if the tracer dies at any moment, the
 * thread goes on, and gets the signal that it had stopped for.
 */
#pragma once

#include "util/base/types.h"

#include <signal.h>

enum stop_kind {
	STOP_SIGNAL,	  /* it is about to get `signal` */
	STOP_TRAP,	  /* it is new, was interrupted, or was sent SIGCONT */
	STOP_JOB_CONTROL, /* it would be stopped untraced too */
	STOP_CALL,	  /* it enters or leaves a system call */
	STOP_CLONE,	  /* it has made a thread or a process */
	STOP_EXEC,
	STOP_EXIT, /* it has ended, but is still in /proc */
};

struct stop {
	s32 tid;
	enum stop_kind kind;
	siginfo_t signal; /* all zeroes for other kinds */
};

/* Which of the tasks that a seized thread starts are seized too. */
enum followed_tasks {
	FOLLOW_NOTHING,
	FOLLOW_THREADS,
	FOLLOW_CHILDREN_TOO
};

/* The thread notices nothing. False, with errno set, if it cannot be traced. */
bool thread__seize(s32 tid, enum followed_tasks followed);
/* Asks for a STOP_TRAP. This breaks into a system call as a signal does: see repair.h. */
bool thread__interrupt(s32 tid);

/* False unless the thread, or with 0 any, has stopped or ended. It must be resumed or detached. */
bool stop__take(struct stop *stop, s32 tid);
/* Returns how many threads had stopped or ended. `handle` must resume or detach each. */
size_t stops__handle(void (*handle)(void *context, struct stop *stop), void *context);
/* Keeps the thread from getting the signal. */
void stop__swallow_signal(struct stop *stop);
void stop__resume(const struct stop *stop, bool stops_at_calls);
/* Resumes it untraced. */
void stop__detach(const struct stop *stop);
/* The tid that the thread had before a STOP_EXEC, at which it takes over the leader's. */
s32 stop__former_tid(const struct stop *stop);
