/*
 * The repair of a system call that a stop under ptrace broke into.
 *
 * To a call, a stop looks like a signal. The kernel restarts most calls by itself, but some fail
 * with EINTR, and a transfer that has begun returns a short count. The thread is made to call
 * again, and the two calls are made to look like one.
 */
#pragma once

#include "util/sampler/tracee.h"

/* All zeroes is a thread's first state. */
struct repair {
	enum {
		REPAIR_NONE,
		REPAIR_PENDING,	     /* the second call is yet to begin */
		REPAIR_TRANSFERRING, /* it is moving the rest */
	} stage;		     /* unless none, the thread must go on with PTRACE_SYSCALL */
	struct call broken;
	bool is_unsafe; /* the thread's registers can no longer be believed */
};

/* Call it first at every stop. One that comes before the second call undoes the repair. */
void repair__follow(struct repair *repair, s32 tid, bool is_call_stop);
/* Makes the call go on as if there had been no stop, unless `signal` has a handler to run. */
void repair__begin(struct repair *repair, s32 tid, int signal);
/* For when no further stop will be seen: leaves the thread in a state that needs none. */
void repair__abandon(struct repair *repair, s32 tid);
