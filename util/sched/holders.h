/*
 * Works out who held a lock while others waited for it. A lock that changes hands during one wait
 * has several holders, so all of its waits are looked at together.
 *
 * A thread is known to have held the lock when it was read as the owner, and when it woke a waiter.
 * It is taken to have done so since the lock was last released.
 */
#pragma once

#include "util/sched/explain.h"

struct lock_wait {
	u64 start_ns, end_ns;
	u64 owner_read_ns;
	double weight; /* 0 if it only tells about holders, and is not itself to be explained */
	s32 tid;
	s32 waker, owner;     /* NO_TASK if unknown */
	bool ends_in_release; /* and not in a timeout, or with the recording */
};

typedef VECTOR(struct lock_wait) lock_waits;

/*
 * Appends spans that cover all the waiting, with a tid of NO_TASK where the holder is unknown. If
 * `is_exclusive`, a thread that was woken and does not wait again must have got the lock.
 */
void lock_waits__blame_holders(const lock_waits *waits, bool is_exclusive, blames *spans);
