#include "util/sched/histogram.h"

#include <math.h>

/* The lower half of the buckets is used only in the first octave. */
static size_t first_bucket(size_t octave)
{
	return octave ? OCTAVE_BUCKETS : 0;
}

static size_t nr_buckets(size_t octave)
{
	return BIT(HISTOGRAM_BITS) - first_bucket(octave);
}

static inline u64 *buckets_of(struct histogram *histogram, size_t octave)
{
	if (!histogram->octaves[octave])
		histogram->octaves[octave] = xcalloc(nr_buckets(octave), sizeof(u64));
	return histogram->octaves[octave];
}

u64 histogram__round_down(u64 value)
{
	return value >> octave_of(value) << octave_of(value);
}

u64 histogram__round_up(u64 value)
{
	return value | (BIT(octave_of(value)) - 1);
}

void histogram__add_many(struct histogram *histogram, u64 value, u64 count)
{
	size_t octave = octave_of(value);

	buckets_of(histogram, octave)[(value >> octave) - first_bucket(octave)] += count;
	histogram->count += count;
	histogram->largest = MAX(histogram->largest, value);
}

void histogram__merge(struct histogram *histogram, const struct histogram *other)
{
	for (size_t octave = 0; octave < NR_OCTAVES; octave++)
		for (size_t i = 0; other->octaves[octave] && i < nr_buckets(octave); i++)
			buckets_of(histogram, octave)[i] += other->octaves[octave][i];
	histogram->count += other->count;
	histogram->largest = MAX(histogram->largest, other->largest);
}

u64 histogram__quantile(const struct histogram *histogram, double share)
{
	u64 rank = (u64)ceil(share * (double)histogram->count), seen = 0;

	for (size_t octave = 0; rank < histogram->count && octave < NR_OCTAVES; octave++) {
		for (size_t i = 0; histogram->octaves[octave] && i < nr_buckets(octave); i++) {
			seen += histogram->octaves[octave][i];
			if (seen && seen >= rank)
				return MIN(((first_bucket(octave) + i) << octave) + BIT(octave) / 2,
					   histogram->largest);
		}
	}
	return histogram->largest;
}

u64 histogram__count_with_bits(const struct histogram *histogram, u32 nr_bits)
{
	u64 lowest = nr_bits ? BIT(nr_bits - 1) : 0, highest = lowest ? lowest * 2 - 1 : 0,
	    count = 0;
	size_t octave = octave_of(lowest);

	for (u64 i = lowest >> octave; histogram->octaves[octave] && i <= highest >> octave; i++)
		count += histogram->octaves[octave][i - first_bucket(octave)];
	return count;
}

void histogram__exit(struct histogram *histogram)
{
	array__for_each(octave, histogram->octaves)
		free(*octave);
}
