/* Durations, counted in buckets about 1.5% wide, for percentiles in memory that does not grow. */
#pragma once

#include "util/base/memory.h"
#include "util/sched/buckets.h"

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
/* How many values take exactly so many bits, from 0 to 64. */
u64 histogram__count_with_bits(const struct histogram *histogram, u32 nr_bits);
void histogram__exit(struct histogram *histogram);
