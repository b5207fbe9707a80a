/* Drives `stat`: one run or several, each counted as a whole or in intervals. */
#pragma once

#include "util/stat/results.h"

struct stat_plan {
	u64 repeats;		    /* 0 repeats until a signal comes */
	u64 interval_ms;	    /* 0 counts each run whole */
	u64 most_intervals;	    /* 0 is no limit */
	const char *before, *after; /* shell commands around each run; may be NULL */
	bool syncs;

	/* `end_ns` is when the interval ended, counted from the start of the run. */
	void (*show_interval)(void *context, const struct stat_results *results, u64 end_ns,
			      bool is_first);
	void *context;
};

/*
 * Follows the plan with a prepared counting. The results have each run that was completed, also
 * after an error. A zero `exit_status` becomes that of the first command to fail.
 */
MUST_CHECK struct error *stat_plan__follow(const struct stat_plan *plan, struct counting *counting,
					   struct stat_results *results, int *exit_status);
