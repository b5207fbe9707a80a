/* Counts as `stat` shows them: perf's table, CSV, or JSON lines. */
#pragma once

#include "util/base/statistics.h"
#include "util/event/counting.h"

struct stat_result {
	struct series value;
	u64 enabled_ns, running_ns; /* over all runs */
};

typedef VECTOR(struct stat_result) stat_row; /* by counter */

/* One or more runs, or one interval. All zeroes is none. */
struct stat_results {
	MAP(struct count_place, stat_row) rows;
	struct series elapsed_ns;
	u64 user_ns, system_ns; /* of the last run's command */
};

void stat_results__add(struct stat_results *results, const struct counting *counting,
		       struct counts *counts, u64 elapsed_ns);
void stat_results__exit(struct stat_results *results);

struct stat_format {
	const char *separator; /* for CSV; may be NULL */
	bool json;
	FILE *out;
};

/* `end_ns` is when it ended, counted from the start of the run. */
void stat__print_interval(const struct stat_format *format, const struct counting *counting,
			  const struct stat_results *results, u64 end_ns, bool is_first);
void stat__print_totals(const struct stat_format *format, const struct counting *counting,
			const struct stat_results *results);
