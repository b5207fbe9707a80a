/* Whether a cost changed between two sets of runs, or only seems to have. */
#pragma once

#include "util/base/statistics.h"
#include "util/hist/profile.h"

/* Some samples of one run. Their periods may differ widely, so their noise goes by the squares. */
struct cost {
	struct weight weight;
	double squares; /* the sum of the periods' */
};

static inline void cost__add(struct cost *sum, struct cost more)
{
	weight__add(&sum->weight, more.weight);
	sum->squares += more.squares;
}

/* One cost over the runs of one side. All zeroes is no runs. */
struct measurements {
	struct series periods;
	double sampling_variance; /* of their sum */
	u64 samples;
};

/* `usual_period` is that of a sample in this run. The cost is multiplied by `scale`. */
void measurements__add(struct measurements *measurements, struct cost cost, double usual_period,
		       double scale);
/* Whether the runs differ by clearly more than sampling explains. */
bool measurements__drift(const struct measurements *measurements);

struct change {
	double before, after; /* means */
	double margin;	      /* half the width of the interval around their difference */
};

/*
 * The interval misses the true change with at most this chance. It is the wider of two: what
 * sampling alone would give, and, if a side has several runs, what their spread gives.
 */
struct change change__estimate(const struct measurements *before, const struct measurements *after,
			       double chance);

static inline double change__delta(const struct change *change)
{
	return change->after - change->before;
}

static inline bool change__is_significant(const struct change *change)
{
	return fabs(change__delta(change)) > change->margin;
}
