/* What `stat` counted over one or more runs, or in one interval. */
#pragma once

#include "util/base/statistics.h"
#include "util/stat/counting.h"

struct stat_result {
	struct series value;
	u64 enabled_ns, running_ns; /* over all runs */
	u32 nr_counters;
};

typedef VECTOR(struct stat_result) stat_row; /* by counter */

struct run_times {
	u64 elapsed_ns;
	u64 user_ns, system_ns; /* of the command */
	bool has_usage;		/* user and system time are known only after its exit */
};

/* All zeroes is none. */
struct stat_results {
	MAP(struct count_place, stat_row) rows;
	struct series elapsed_ns;
	VECTOR(struct run_times) runs;
};

/* Sorts the counts. */
void stat_results__add(struct stat_results *results, const struct counting *counting,
		       struct counts *counts, struct run_times times);
void stat_results__exit(struct stat_results *results);
