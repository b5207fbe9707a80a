/*
 * The repair of a system call that a stop under ptrace broke into.
 *
 * A traced thread is woken even by the signals that it ignores, and an interrupt wakes it too. The
 * kernel restarts most calls by itself, but some fail with EINTR, and a transfer that has begun
 * returns a short count. The first kind is restarted. For the second, the thread is made to move
 * the rest and add up the counts (see injection.h). Neither needs the tracer afterwards.
 */
#pragma once

#include "util/sampler/ptrace/injection.h"

/* All zeroes is a thread's first state. */
struct repair {
	struct injection *rest; /* of a transfer, if the thread may be moving it */
	bool is_unsafe;		/* the thread's registers can no longer be believed */
};

/*
 * Call it first at a stop for a signal or an interrupt. A thread that is moving the rest of a
 * transfer is put back at the end of its own call, with the count so far. Then it returns true, and
 * that call needs repair again.
 */
bool repair__suspend(struct repair *repair, struct tracee *tracee);
/*
 * Each makes a call go on as if there had been no stop. `signal` is the one that the thread is
 * about to get, or 0. A call that would have ended untraced too is left as it is.
 */
void repair__restart_call(struct repair *repair, struct tracee *tracee, int signal);
void repair__finish_transfer(struct repair *repair, const struct tracee *tracee, int signal,
			     u64 vdso_end);
void repair__exit(struct repair *repair);

/* What an interrupt would do to a thread, from the least harm to the most. */
enum interrupt_risk {
	RISK_NONE,     /* it is in a call that the kernel restarts */
	RISK_RESTART,  /* it sleeps in another call, whose timeout may start anew */
	RISK_UNKNOWN,  /* it may be in any call, or none */
	RISK_TRANSFER, /* it sleeps in a call that may have moved some of its data */
};

enum interrupt_risk interrupt_risk__of(s32 tid);
