#include "util/hist/change.h"

static double square(double value)
{
	return value * value;
}

/*
 * Samples come as a Poisson process, so the variance of their sum is the sum of their squares. One
 * more is added, so that a cost of nothing, or of a task's tiny first periods, has a variance too.
 */
void measurements__add(struct measurements *measurements, struct cost cost, double usual_period,
		       double scale)
{
	double own_period = cost.squares / (double)MAX(cost.weight.period, 1);

	series__add(&measurements->periods, scale * (double)cost.weight.period);
	measurements->sampling_variance +=
		square(scale) * (cost.squares + square(MAX(own_period, usual_period)));
	measurements->samples += cost.weight.samples;
}

bool measurements__drift(const struct measurements *measurements)
{
	const double deviations = 2;

	return series__variance(&measurements->periods) * (double)measurements->periods.count >
	       deviations * deviations * measurements->sampling_variance;
}

/* Welch's interval. A side with one run is taken to vary as the other does. */
static double margin_from_spread(const struct series *a, const struct series *b, double chance)
{
	const struct series *known_a = a->count > 1 ? a : b, *known_b = b->count > 1 ? b : a;
	double of_a = series__variance(known_a) / (double)a->count,
	       of_b = series__variance(known_b) / (double)b->count;

	if (of_a + of_b <= 0)
		return 0;

	double degrees = known_a == known_b
				 ? (double)(known_a->count - 1)
				 : square(of_a + of_b) / (square(of_a) / (double)(a->count - 1) +
							  square(of_b) / (double)(b->count - 1));

	return statistics__critical_value(chance, (unsigned int)MAX(degrees + 0.5, 1)) *
	       sqrt(of_a + of_b);
}

struct change change__estimate(const struct measurements *before, const struct measurements *after,
			       double chance)
{
	double variance = before->sampling_variance / square((double)before->periods.count) +
			  after->sampling_variance / square((double)after->periods.count);
	double from_sampling = statistics__critical_value(chance, 0) * sqrt(variance);
	double from_spread = margin_from_spread(&before->periods, &after->periods, chance);

	return (struct change){ .before = before->periods.mean,
				.after = after->periods.mean,
				.margin = MAX(from_sampling, from_spread) };
}
