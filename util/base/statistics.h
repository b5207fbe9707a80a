/* The mean and spread of a series, kept as it comes. All zeroes is an empty series. */
#pragma once

#include "util/base/types.h"

#include <math.h>

struct series {
	u64 count;
	double mean;
	double squares; /* the sum of squared distances from the mean */
};

static inline void series__add(struct series *series, double value)
{
	double distance = value - series->mean;

	series->mean += distance / (double)++series->count;
	series->squares += distance * (value - series->mean);
}

static inline double series__variance(const struct series *series)
{
	return series->count > 1 ? series->squares / (double)(series->count - 1) : 0;
}

/* The standard error of the mean. */
static inline double series__error(const struct series *series)
{
	return series->count ? sqrt(series__variance(series) / (double)series->count) : 0;
}

/* That error as a percentage of the mean, which is what perf shows after "+-". */
static inline double series__error_percent(const struct series *series)
{
	return series->mean != 0 ? 100 * series__error(series) / series->mean : 0;
}

/* A key for vector__sort_by() that puts the largest share first. */
static inline u64 share__rank(double percent)
{
	return (u64)(1e9 - 1e6 * percent);
}

/* The two-sided critical value of Student's t. With 0 degrees of freedom, that of a normal. */
double statistics__critical_value(double chance, unsigned int degrees);
