#include "util/base/vector.h"

void vector__grow_(untyped_vector *vector, size_t extra, size_t item_size)
{
	size_t needed, bytes;

	if (__builtin_add_overflow(vector->count + 1, extra, &needed))
		xmalloc_failed(SIZE_MAX);
	vector->capacity = MAX(needed, vector->capacity * 2);
	if (__builtin_mul_overflow(vector->capacity, item_size, &bytes))
		xmalloc_failed(SIZE_MAX);
	vector->data = xrealloc(vector->data, bytes);
}

void *vector__splice_(untyped_vector *vector, size_t at, size_t removed, size_t added,
		      size_t item_size)
{
	vector__spare_(vector, added, item_size);

	u8 *gap = (u8 *)vector->data + at * item_size;

	memmove(gap + added * item_size, gap + removed * item_size,
		(vector->count - at - removed) * item_size);
	vector->count += added - removed;
	return gap;
}

void vector__resize_(untyped_vector *vector, size_t count, size_t item_size)
{
	if (count > vector->count) {
		size_t extra = count - vector->count;

		memset(vector__spare_(vector, extra, item_size), 0, extra * item_size);
	}
	vector->count = count;
}

enum {
	DIGIT_BITS = 11,
	NR_DIGIT_VALUES = 1 << DIGIT_BITS,
	FEW_ITEMS = 64
};

struct sort_key {
	u64 key;
	size_t index;
};

static void insertion_sort(struct sort_key *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct sort_key moving = keys[i];
		size_t at = i;

		for (; at > 0 && keys[at - 1].key > moving.key; at--)
			keys[at] = keys[at - 1];
		keys[at] = moving;
	}
}

/* Sorts on the bits in `varying` alone. The result may be in another array than it came in. */
static struct sort_key *radix_sort(struct sort_key *keys, size_t count, u64 varying)
{
	AUTO_FREE struct sort_key *spare = xmalloc(count * sizeof(*spare));

	for (unsigned int shift = 0; shift < 64; shift += DIGIT_BITS) {
		if ((varying >> shift) % NR_DIGIT_VALUES == 0)
			continue;

		size_t starts[NR_DIGIT_VALUES + 1] = { 0 };
		struct sort_key *sorted = spare;

		for (size_t i = 0; i < count; i++)
			starts[(keys[i].key >> shift) % NR_DIGIT_VALUES + 1]++;
		for (size_t digit = 1; digit < NR_DIGIT_VALUES; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			sorted[starts[(keys[i].key >> shift) % NR_DIGIT_VALUES]++] = keys[i];
		spare = keys;
		keys = sorted;
	}
	return keys;
}

/* Sorts the items after the first `in_order`, and merges them in from the back. */
static void merge_rest(untyped_vector *vector, size_t in_order, size_t key_offset, size_t item_size)
{
	AUTO_VECTOR untyped_vector rest = { 0 };
	u8 *items = vector->data;
	size_t nr_left = vector->count - in_order;

	memcpy(vector__extend_(&rest, nr_left, item_size), items + in_order * item_size,
	       nr_left * item_size);
	vector__sort_by_(&rest, key_offset, item_size);
	while (nr_left--) {
		const u8 *item = (const u8 *)rest.data + nr_left * item_size;
		size_t place = vector__rank_(&(untyped_vector){ .data = items, .count = in_order },
					     load_u64(item + key_offset), key_offset, item_size);

		memmove(items + (place + nr_left + 1) * item_size, items + place * item_size,
			(in_order - place) * item_size);
		memcpy(items + (place + nr_left) * item_size, item, item_size);
		in_order = place;
	}
}

void vector__sort_by_(untyped_vector *vector, size_t key_offset, size_t item_size)
{
	const u8 *items = vector->data;
	size_t count = vector->count, in_order = 1;

	while (in_order < count && load_u64(items + (in_order - 1) * item_size + key_offset) <=
					   load_u64(items + in_order * item_size + key_offset))
		in_order++;
	if (in_order >= count)
		return;
	if (count - in_order < count / 8) {
		merge_rest(vector, in_order, key_offset, item_size);
		return;
	}

	AUTO_FREE struct sort_key *keys = xmalloc(count * sizeof(*keys));
	u64 varying = 0;

	for (size_t i = 0; i < count; i++) {
		keys[i] = (struct sort_key){ .key = load_u64(items + i * item_size + key_offset),
					     .index = i };
		varying |= keys[i].key ^ keys[0].key;
	}
	if (count <= FEW_ITEMS)
		insertion_sort(keys, count);
	else
		keys = radix_sort(keys, count, varying);

	u8 *sorted = xmalloc(count * item_size);

	for (size_t i = 0; i < count; i++)
		memcpy(sorted + i * item_size, items + keys[i].index * item_size, item_size);
	free(vector->data);
	vector->data = sorted;
	vector->capacity = count;
}
