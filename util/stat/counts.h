/* Totals of events, by thread or CPU. `stat` and `report -T` both keep theirs here. */
#pragma once

#include "util/data/records.h"

struct count {
	u64 value;
	u64 enabled_ns, running_ns; /* they differ if the counter was multiplexed */
	u32 nr_counters;	    /* that were added up */
};

struct count_place {
	s32 pid, tid, cpu; /* NO_TASK or NO_CPU where it is a total */
};

struct count_row {
	VECTOR(struct count) by_event; /* may end before the last event */
	bool is_sum;		       /* it includes threads that this one started */
};

/* All zeroes is empty. */
struct counts {
	MAP(struct count_place, struct count_row) rows;
};

struct count *counts__at(struct counts *counts, struct count_place place, size_t event);
/* Adds the counts of a later span of time. */
void counts__add(struct counts *sum, const struct counts *more);
/* Adds the values of a READ record to its thread's row. */
void counts__add_record(struct counts *counts, const struct event_table *events,
			const struct event *event, const struct record *record);
/* By process, thread and CPU. Nothing may be added afterwards. */
void counts__sort(struct counts *counts);
void counts__exit(struct counts *counts);

static inline struct count count_row__get(const struct count_row *row, size_t event)
{
	return event < row->by_event.count ? row->by_event.data[event] : (struct count){ 0 };
}

static inline void count__add(struct count *sum, struct count more)
{
	sum->value += more.value;
	sum->enabled_ns += more.enabled_ns;
	sum->running_ns += more.running_ns;
	sum->nr_counters += more.nr_counters;
}

/* The estimate for the whole time that it was enabled. */
static inline u64 count__scaled(struct count count)
{
	if (!count.running_ns || count.running_ns >= count.enabled_ns)
		return count.value;
	return (u64)((unsigned __int128)count.value * count.enabled_ns / count.running_ns);
}
