/* Which events' samples go into which table. Usually each event has its own. */
#pragma once

#include "util/base/interner.h"
#include "util/data/header.h"
#include "util/hist/heap-view.h"
#include "util/hist/profile.h"

#define IDLE_STATE "idle"

struct table_info {
	char *name;
	const struct event *event; /* the first of its events */
	struct heap_table heap;	   /* zeroes unless that is the heap's */
};

struct table_plan {
	VECTOR(struct table_info) tables;
	u32_vector table_of_event; /* NO_ID for one that is left out */
	u32 idle_table;	      /* for the waits of idle threads; NO_ID leaves them with the others */
	u32 first_heap_table; /* NO_ID if they are left out */
	u32_vector shown_time; /* by event: a bit for each enum time_kind that gets rows */
};

enum time_view {
	EACH_EVENT,
	ON_CPU,
	WAKERS, /* wakeups, by the waiting that they ended */
	OFF_CPU,
	WALL_CLOCK
};

static inline bool time_view__needs_waits(enum time_view view)
{
	return view >= WAKERS;
}

/* Whether the events can make such a view. */
MUST_CHECK struct error *time_view__check(enum time_view view, const struct event_table *events);
/* With `merge`, one event that was opened once per type of core is one table. */
void table_plan__init(struct table_plan *plan, const struct event_table *events,
		      enum time_view view, bool merge);
/*
 * Adds a table for idle threads, unless the view has no waits or must add up to the elapsed time.
 */
void table_plan__set_idle_apart(struct table_plan *plan, const struct event_table *events,
				enum time_view view);
void table_plan__add_heap(struct table_plan *plan, const struct event *event,
			  const struct heap_tables *tables);
/* Leaves out the kinds of unsampled time of which the profile has too little to matter. */
void table_plan__fit(struct table_plan *plan, const struct profile *profile);
void table_plan__exit(struct table_plan *plan);

/* NO_ID if the tally is left out. */
static inline u32 table_plan__table_of(const struct table_plan *plan, const struct tally_key *key)
{
	if (key->heap_table)
		return plan->first_heap_table == NO_ID
			       ? NO_ID
			       : plan->first_heap_table + key->heap_table - 1;
	return plan->shown_time.data[key->event] & BIT(tally_key__time_kind(key))
		       ? plan->table_of_event.data[key->event]
		       : NO_ID;
}
