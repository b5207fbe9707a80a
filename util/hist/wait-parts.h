/*
 * A wait is an interval: its sample is at its end, and the period is its length. Filters and slices
 * of time cut it into parts, each of which is again such a sample.
 */
#pragma once

#include "util/data/sample.h"
#include "util/hist/filter.h"

/* Views refuse more slices than this, so only a damaged wait can be longer. */
enum {
	MOST_SLICES = 1000 * 1000
};

struct wait_parts {
	u64 next_ns, end_ns; /* of what is left */
	u64 slice_ns;	     /* 0 for no slices */
};

/* perf sums up short waits in samples with times from here on. */
#define PERF_SUMMED_WAITS_NS (UINT64_MAX << 32)

/* Whether it is a wait, and it is known when it began and ended. */
static inline bool sample__is_interval(const struct sample *sample)
{
	return event__is_off_cpu(sample->event) && sample->period &&
	       sample->period <= sample->time_ns && sample->time_ns < PERF_SUMMED_WAITS_NS;
}

static inline u64 wait__start_ns(const struct sample *wait)
{
	return wait->time_ns - wait->period;
}

static inline struct wait_parts wait_parts__of(const struct sample *wait, u64 slice_ns)
{
	return (struct wait_parts){ .next_ns = wait__start_ns(wait),
				    .end_ns = wait->time_ns,
				    .slice_ns = slice_ns && wait->period / slice_ns <= MOST_SLICES
							? slice_ns
							: 0 };
}

/* Gives the wait the time and period of its next part that the filter keeps, if there is one. */
static inline bool wait_parts__next(struct wait_parts *parts, const struct filter *filter,
				    struct sample *wait)
{
	u64 start_ns = parts->next_ns, end_ns = parts->end_ns;

	if (!filter__covers_cpu(filter, wait->cpu) ||
	    !time_ranges__clip(&filter->times, &start_ns, &end_ns))
		return false;
	wait->period = end_ns - start_ns;
	if (parts->slice_ns)
		wait->period = MIN(wait->period, parts->slice_ns - start_ns % parts->slice_ns);
	wait->time_ns = parts->next_ns = start_ns + wait->period;
	return true;
}
