/*
 * What each thread did over time: its waits as intervals, and samples of the time between them.
 * Each has a label, which is the caller's own. Fill it, seal it, then look things up.
 */
#pragma once

#include "util/base/map.h"
#include "util/data/sample.h"

struct history_wait {
	u64 start_ns, end_ns;
	u64 woken_ns; /* past its end, if it is only a part of a wait */
	s32 waker;    /* NO_TASK unless a thread ended it */
	u32 label;    /* NO_ID for the time before the thread began, which its parent ended */
};

struct history_sample {
	u64 time_ns, period_ns;
	u64 spread_ns; /* of a sum of short waits: they lie somewhere within so long before it */
	u32 label;
};

struct thread_history {
	VECTOR(struct history_wait) waits; /* once sealed: in order, and with no overlap */
	VECTOR(struct history_sample) samples;
	u64 exited_ns; /* of the latest thread that had this id, or 0 */
};

/* All zeroes is empty. */
struct history {
	MAP(s32, struct thread_history) threads;
};

void history__add_wait(struct history *history, s32 tid, struct history_wait wait);
void history__add_sample(struct history *history, s32 tid, struct history_sample sample);
/* These two are called in time order. */
void history__add_birth(struct history *history, s32 tid, s32 parent, u64 time_ns);
void history__add_exit(struct history *history, s32 tid, u64 time_ns);
void history__seal(struct history *history);

/* From a thread's birth to its exit, or as far as it was seen. False if it never was. */
bool history__find_life(const struct history *history, s32 tid, u64 *start_ns, u64 *end_ns);
void history__exit(struct history *history);
