/*
 * The one operation that explains waiting: time is replaced by what its cause was doing meanwhile.
 * Applied once, to a lock's holders, it says why the lock was held. Applied again to the waits that
 * it finds, until none with a waker is left, it gives a critical path.
 *
 * The parts add up to the time that was explained. Waits are exact. So is each thread's time on the
 * CPU, which is shared out among the samples that fell within it, and no others.
 */
#pragma once

#include "util/sched/history.h"

/* A span of time, and the thread that it is blamed on. */
struct blame {
	u64 start_ns, end_ns;
	double weight; /* how many times it counts, such as once for each waiter */
	s32 tid;
	u32 label; /* what the time stays, where the history does not have that thread */
};

typedef VECTOR(struct blame) blames;

enum part_kind {
	PART_WAIT,
	PART_SAMPLE,
	PART_TOO_SHORT, /* time on the CPU in which no sample happened to fall */
	PART_UNSAMPLED, /* and that which has far too few for its length */
};

struct explained_part {
	u64 time_ns; /* of a wait, its end */
	u64 amount_ns;
	s32 tid;
	u32 label; /* NO_ID unless it is a wait or a sample */
	enum part_kind kind;
};

typedef VECTOR(struct explained_part) explained_parts;

struct explain_options {
	bool follows_wakers;
	u64 sample_period_ns; /* the usual one */
};

/* Replaces the contents of `parts`. */
void explain(const struct history *history, const blames *spans, struct explain_options options,
	     explained_parts *parts);
