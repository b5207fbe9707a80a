/* What `stat` derives from a count: CPUs utilized, instructions per cycle, a miss rate. */
#pragma once

#include "util/stat/results.h"

struct metric {
	double value;
	const char *unit; /* NULL if nothing can be derived */
	int decimals;
	bool is_percent;
};

struct metric metric__derive(const struct counting *counting, const stat_row *row, size_t counter,
			     double elapsed_ns);
