/* How often each system call or function was called, how often it failed, and how long it took. */
#pragma once

#include "util/base/json.h"
#include "util/base/map.h"
#include "util/calls/call-sums.h"
#include "util/sched/histogram.h"

/* All zeroes is empty. */
struct call_row {
	u64 calls;		    /* with those that have no time */
	u64 total_ns;		    /* recursion counts once */
	struct histogram durations; /* its `largest` is the longest call, exactly */
	u64 errors;
	MAP(u32, u64) by_errno;
};

void call_row__merge(struct call_row *row, const struct call_row *other);
/*
 * Adds calls, total_ns, p50_ns, p99_ns and max_ns. The last three are null if no call has a time.
 */
void call_row__add_json(const struct call_row *row, struct json *json);
void call_row__exit(struct call_row *row);

/* All zeroes is empty. The keys of the rows have no `errnum`. */
struct call_table {
	MAP(struct call_key, struct call_row) rows;
};

void call_table__add(struct call_table *table, struct call_key key, const struct call_time *time);
/* For calls of which only the entry or only the exit was seen. */
void call_table__add_untimed(struct call_table *table, struct call_key key, u64 count);
void call_table__add_sums(struct call_table *table, const struct call_sums_key *key,
			  const struct call_sums *sums);
/* Adds all that call_sums__count() has put into a BPF map. */
void call_table__add_map(struct call_table *table, int map);
void call_table__exit(struct call_table *table);
