/* What `stat` has to say about each counter in each place, ready for any format. */
#pragma once

#include "util/stat/metrics.h"

struct stat_line {
	char *place; /* "CPU0", "S0-D0", "name-1234", or NULL */
	u32 nr_counters;
	const char *name, *unit;
	const char *absence; /* why there is no value, or NULL */
	double value;
	bool is_fractional;
	bool has_spread;
	double spread_percent, running_percent;
	u64 running_ns;
	struct metric metric;
	bool is_metric_only; /* a further metric of the line before */
};

/* All zeroes is empty. */
struct stat_lines {
	struct stat_line *data;
	size_t count;
	size_t capacity;
};

/* Lists them in the order in which they are shown. They borrow names from the counting. */
void stat_lines__list(struct stat_lines *lines, const struct counting *counting,
		      const struct stat_results *results, bool hides_zeroes);
void stat_lines__exit(struct stat_lines *lines);
