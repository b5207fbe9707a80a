/* Durations, counted in buckets about 1.5% wide, for percentiles in memory that does not grow. */
#pragma once

#include "util/base/memory.h"

/* A bucket is a value's top bits. Its octave is how many were shifted out below them. */
enum {
	HISTOGRAM_BITS = 7,
	NR_OCTAVES = 64 - HISTOGRAM_BITS + 1
};

/* All zeroes is empty. */
struct histogram {
	u64 *octaves[NR_OCTAVES]; /* each is NULL until it is needed */
	u64 count, largest;
};

/* To the ends of the value's bucket. */
u64 histogram__round_down(u64 value);
u64 histogram__round_up(u64 value);
void histogram__add_many(struct histogram *histogram, u64 value, u64 count);

static inline void histogram__add(struct histogram *histogram, u64 value)
{
	histogram__add_many(histogram, value, 1);
}

void histogram__merge(struct histogram *histogram, const struct histogram *other);
/* The value that this share of them (from 0 to 1) is at or below. 0 if there are none. */
u64 histogram__quantile(const struct histogram *histogram, double share);
void histogram__exit(struct histogram *histogram);
