/* What `stat` derives from a count: CPUs utilized, instructions per cycle, a miss rate. */
#pragma once

#include "util/stat/results.h"

struct metric {
	double value;
	const char *unit; /* NULL if there is no metric. Spaces before it line it up in a table */
	int decimals;
	bool is_percent;
};

typedef VECTOR(struct metric) metric_vector;

/* Adds the metrics that are shown beside a counter. */
void metrics__derive(const struct counting *counting, const stat_row *row, size_t counter,
		     double elapsed_ns, metric_vector *metrics);
