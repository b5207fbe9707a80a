/*
 * Exact totals for each thread, for `record -s`.
 *
 * The kernel writes a READ record for each inherited thread as it exits, and adds its count to that
 * of the thread that it descends from. So that one's own count is its total less those records;
 * unless some of its descendants are still alive, and then only the sum can be known.
 *
 * An exiting thread writes that record from whichever CPU it is on, which would corrupt a ring that
 * has any other writer. The kernel does serialize the READ records of one descriptor. So counting
 * is done by copies of the events, and each of their descriptors has a ring to itself.
 */
#pragma once

#include "util/event/rings.h"
#include "util/task/run.h"

struct started_thread {
	s32 parent;
	bool has_exited;
};

/* All zeroes counts nothing. */
struct thread_totals {
	struct evlist counters;
	struct rings rings;
	int_vector pins;
	MAP(u64, u64) exited_by_id;
	MAP(s32, struct started_thread) started; /* by tid */
};

/* Opens a counter for each of the user's events, which come first in the list. */
MUST_CHECK struct error *thread_totals__open(struct thread_totals *totals,
					     const struct evlist *events, struct run *run);
/* Makes the counters' records count as those of the user's events. */
void thread_totals__describe(const struct thread_totals *totals, struct event_table *events);
/* Appends the READ records that have come, and follows a buffer's records from `start` on. */
void thread_totals__drain(struct thread_totals *totals, const struct event_table *events,
			  struct strbuf *records, size_t start);
/* Appends READ records for the threads that the counters were opened on. */
void thread_totals__finish(struct thread_totals *totals, const struct event_table *events,
			   bool records_were_lost, struct strbuf *out);
void thread_totals__exit(struct thread_totals *totals);
