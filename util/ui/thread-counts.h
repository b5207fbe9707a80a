/* The table of `report -T`: each thread's exact totals. */
#pragma once

#include "util/stat/counts.h"

/* With `raw`, one line per thread and event. Sorts the counts. */
void thread_counts__print(struct counts *counts, const struct event_table *events, bool raw,
			  FILE *out);
