/*
 * Exact totals for the threads that events were opened on, for `record -s`.
 *
 * The kernel writes a READ record for each inherited thread as it exits, and adds its count to that
 * of the thread that it descends from. So that one's own count is its total less those records;
 * unless some of its descendants are still alive, and then only the sum can be known.
 */
#pragma once

#include "util/data/records.h"
#include "util/event/evlist.h"
#include "util/task/target.h"

struct offspring {
	s32 parent;
	bool has_exited;
};

/* All zeroes is empty. */
struct thread_totals {
	int_vector pins;
	MAP(u64, u64) exited_by_id;
	MAP(s32, struct offspring) started; /* by tid */
};

/*
 * When it switches between a thread and one that it started, the kernel may swap their events and
 * mix up the counts. An event that is not inherited, on each thread, prevents that.
 */
MUST_CHECK struct error *thread_totals__prepare(struct thread_totals *totals,
						const struct target *target);
/* Looks at a buffer's records from `start` on, in any order. */
void thread_totals__observe(struct thread_totals *totals, const struct event_table *events,
			    const struct strbuf *records, size_t start);
/* Appends READ records for the attached threads, given each descriptor's final value. */
void thread_totals__add_attached(const struct thread_totals *totals, const struct evlist *list,
				 const struct event_table *events, const counter_values *values,
				 bool records_were_lost, struct strbuf *out);
void thread_totals__exit(struct thread_totals *totals);
