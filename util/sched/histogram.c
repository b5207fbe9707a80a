#include "util/sched/histogram.h"

#include <math.h>

/* A bucket is a value's top bits, and how many were shifted out below them. */
enum {
	KEPT_BITS = 7
};

void histogram__add(struct histogram *histogram, u64 value)
{
	u32 shift = value >> KEPT_BITS ? (u32)(64 - KEPT_BITS - __builtin_clzll(value)) : 0;

	++*map__at(&histogram->buckets, shift << KEPT_BITS | (u32)(value >> shift));
	histogram->count++;
	histogram->largest = MAX(histogram->largest, value);
}

void histogram__merge(struct histogram *histogram, const struct histogram *other)
{
	vector__for_each(bucket, &other->buckets)
		*map__at(&histogram->buckets, bucket->key) += bucket->value;
	histogram->count += other->count;
	histogram->largest = MAX(histogram->largest, other->largest);
}

u64 histogram__quantile(const struct histogram *histogram, double share)
{
	AUTO_VECTOR VECTOR(struct {
		u64 middle;
		u64 count;
	}) sorted = { 0 };
	u64 rank = (u64)ceil(share * (double)histogram->count), seen = 0;

	vector__for_each(bucket, &histogram->buckets) {
		u32 shift = bucket->key >> KEPT_BITS;

		vector__push(&sorted, { ((bucket->key % BIT(KEPT_BITS)) << shift) + BIT(shift) / 2,
					bucket->value });
	}
	vector__sort_by(&sorted, middle);
	vector__for_each(bucket, &sorted) {
		seen += bucket->count;
		if (seen >= rank)
			return seen == histogram->count && bucket->count == 1
				       ? histogram->largest
				       : MIN(bucket->middle, histogram->largest);
	}
	return 0;
}

void histogram__exit(struct histogram *histogram)
{
	map__free(&histogram->buckets);
}
