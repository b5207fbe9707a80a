/* The ways to look at a heap profile, and what each of them adds up. */
#pragma once

#include "util/base/types.h"

enum heap_view {
	NO_HEAP_VIEW,
	HEAP_LIVE,	/* held at the end, or at the end of --time */
	HEAP_PEAK,	/* held when the most was */
	HEAP_ALLOCATED, /* whether or not it was freed */
	HEAP_TEMPORARY, /* freed before its thread's next allocation */
	/*
	 * Only for a timeline: by how much what is held grew at each moment. Its periods wrap
	 * around where that shrank.
	 */
	HEAP_GROWTH,
	NR_HEAP_VIEWS
};

enum heap_unit {
	HEAP_BYTES,
	HEAP_COUNT,
	NR_HEAP_UNITS
};

/* "live" and so on. */
const char *heap_view__name(enum heap_view view);

/* What one table shows. */
struct heap_table {
	enum heap_view view;
	enum heap_unit unit;
};

/* "heap-live" or "heap-live-count", which the caller frees. */
char *heap_table__name(struct heap_table table);

/* All zeroes is no table. */
struct heap_tables {
	struct heap_table data[NR_HEAP_VIEWS * NR_HEAP_UNITS];
	size_t count;
	struct heap_table chosen; /* by the user. With a view, other events are left out */
};

/* Each of these adds only what is missing. */
void heap_tables__add(struct heap_tables *tables, struct heap_table table);
void heap_tables__add_views(struct heap_tables *tables, enum heap_unit unit);

/* What some sampled allocations stand for. Its arrays are by unit. */
struct heap_amount {
	u64 samples;
	u64 of[NR_HEAP_UNITS];
	double variance[NR_HEAP_UNITS];
};

void heap_amount__add(struct heap_amount *sum, const struct heap_amount *more);
void heap_amount__subtract(struct heap_amount *sum, const struct heap_amount *part);
/* Half the width of the 95% interval that sampling leaves, as a percentage of the figure. */
double heap_amount__error_percent(const struct heap_amount *amount, enum heap_unit unit);

/* The kernel's figures, summed over processes. */
struct resident_memory {
	u64 anonymous_bytes, file_bytes;
};

/* A heap profile as a whole. All zeroes is none. */
struct heap_summary {
	u64 interval;
	struct heap_amount of_view[NR_HEAP_VIEWS];
	u64 first_ns, last_ns, peak_ns;
	bool is_cut_short; /* `last_ns` is the end of --time, and the recording goes on */
	bool has_exits;	   /* of processes; unless it is cut short, HEAP_LIVE has their leaks */
	struct resident_memory resident, peak_resident;
	u64 slot_ns; /* a timeline's moments are multiples of this, and stand for as long */
};

/* As it is when a program frees its memory before it ends. */
static inline bool heap_summary__has_little_left(const struct heap_summary *summary)
{
	return summary->of_view[HEAP_LIVE].of[HEAP_BYTES] <
	       summary->of_view[HEAP_PEAK].of[HEAP_BYTES] / 10;
}

/* The position of the chosen table, or else of what is live, or of the peak if little is. */
size_t heap_tables__first(const struct heap_tables *tables, const struct heap_summary *summary);
