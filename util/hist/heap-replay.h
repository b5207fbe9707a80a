/*
 * Plays sampled allocations and their frees back in time order, and keeps each view's figures for
 * each site. A site is a small number that the caller gives to the allocations that it counts
 * together.
 *
 * It remembers only the allocations that are held, and a history of bounded length if asked to.
 */
#pragma once

#include "util/base/map.h"
#include "util/data/heap.h"
#include "util/hist/heap-view.h"
#include "util/hist/time-ranges.h"

struct heap_account {
	struct heap_amount held, allocated, temporary;
	struct heap_amount leaked; /* by processes that have ended */
	/* What was held at the peak of that number. At a later one, it is `held`. */
	struct heap_amount at_peak;
	u64 peak_number;
};

struct held_allocation {
	u32 site;
	struct heap_allocation allocation;
};

struct heap_process {
	MAP(u64, struct held_allocation) held; /* by id */
	struct resident_memory resident;
};

/* One site in one slot of time. It has no padding. */
struct heap_cell {
	u64 site, start_ns;
};

/* By unit. */
struct heap_flow {
	u64 growth[NR_HEAP_UNITS], allocated[NR_HEAP_UNITS], temporary[NR_HEAP_UNITS];
};

/* All zeroes is a replay of all times, with no history. */
struct heap_replay {
	time_ranges times; /* in seconds; its own */
	bool keeps_history;

	VECTOR(struct heap_account) accounts; /* by site */
	MAP(s32, struct heap_process) processes;
	u64 held_bytes, peak_bytes, nr_peaks;
	bool has_begun;
	struct heap_summary summary; /* see heap_replay__sum_up() */
	MAP(struct heap_cell, struct heap_flow) history;
};

void heap_replay__exit(struct heap_replay *replay);

/*
 * Moves on to the time of what comes next. False if that lies past the last of `times`: nothing
 * more may then be played.
 */
bool heap_replay__advance(struct heap_replay *replay, u64 time_ns);
void heap_replay__allocate(struct heap_replay *replay, s32 pid, u32 site,
			   const struct heap_allocation *allocation);
void heap_replay__change(struct heap_replay *replay, s32 pid, const struct heap_change *change);

/* Brings the summary, and the figures of the peak, up to date. */
void heap_replay__sum_up(struct heap_replay *replay);
struct heap_amount heap_replay__amount(const struct heap_replay *replay, u32 site,
				       enum heap_view view);

/* Keeps each sample with the given chance, except those that are held or were at the peak. */
void heap_replay__decay(struct heap_replay *replay, double chance, unsigned short random_state[3]);
/* Whether any view has something of the site. */
bool heap_replay__uses(const struct heap_replay *replay, u32 site);
/* Forgets the unused sites, and numbers the others afresh in their order. It has no history. */
void heap_replay__drop_unused(struct heap_replay *replay);
