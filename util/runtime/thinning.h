/*
 * Keeps down the cost of readings. Of the samples that would cost N budgets, one in N is taken, and
 * counts N times, so no time moves from deep stacks to others. BPF programs include this too.
 */
#pragma once

#include "util/runtime/reading.h"

/* One for each thread. All zeroes at first. */
struct thinning {
	s64 credit; /* towards the next costly sample: periods divided by weights, in fixed point */
	u64 last_period;
};

enum {
	THINNING_FRACTION_BITS = 16
};

/*
 * The period that a sample is to have, or 0 if it is not to be taken. A late sample has a better
 * chance rather than a greater period, which N would magnify.
 */
static inline u64 thinning__period(struct thinning *thinning, u64 period, u64 cost, u64 budget)
{
	u64 weight = (cost + budget - 1) / budget, last = thinning->last_period;
	u64 usual = last && last < period ? last : period;

	if (weight <= 1)
		return period;
	thinning->last_period = period;
	thinning->credit += (s64)((period << THINNING_FRACTION_BITS) / weight);
	if (thinning->credit < (s64)(usual << (THINNING_FRACTION_BITS - 1)))
		return 0;

	u64 earned = (u64)thinning->credit >> THINNING_FRACTION_BITS;
	u64 taken = earned > usual ? earned : usual;

	thinning->credit -= (s64)(taken << THINNING_FRACTION_BITS);
	return taken * weight;
}
