/* Counts as `stat` shows them: perf's table, CSV, or JSON lines. */
#pragma once

#include "util/stat/results.h"

struct stat_format {
	const char *separator; /* for CSV; may be NULL */
	bool json;
	bool hides_zeroes, lists_runs;
	bool follows_intervals;
	bool never_groups_digits;
	FILE *out;
};

/* `end_ns` is when it ended, counted from the start of the run. */
void stat__print_interval(const struct stat_format *format, const struct counting *counting,
			  const struct stat_results *results, u64 end_ns, bool is_first);
void stat__print_totals(const struct stat_format *format, const struct counting *counting,
			const struct stat_results *results);
