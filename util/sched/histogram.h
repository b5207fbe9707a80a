/* Durations, counted in buckets about 1.5% wide, for percentiles in memory that does not grow. */
#pragma once

#include "util/base/map.h"

/* All zeroes is empty. */
struct histogram {
	MAP(u32, u64) buckets;
	u64 count, largest;
};

void histogram__add(struct histogram *histogram, u64 value);
void histogram__merge(struct histogram *histogram, const struct histogram *other);
/* The value that this share of them (from 0 to 1) is at or below. 0 if there are none. */
u64 histogram__quantile(const struct histogram *histogram, double share);
void histogram__exit(struct histogram *histogram);
