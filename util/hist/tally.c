#include "util/hist/tally.h"

#include "util/hist/sort.h"

void tally_layout__add(struct tally_layout *layout, const struct sort_key *key)
{
	if (key->extract)
		sort_keys__add(key->measure ? &layout->weights : &layout->fields, key);
	if (key->bucket)
		sort_keys__add(&layout->fields, layout->bucket = key->bucket);
}

void tally_layout__exit(struct tally_layout *layout)
{
	vector__free(&layout->fields);
	vector__free(&layout->weights);
}

u64 tally_layout__field(const struct tally_layout *layout, const u64 *tuple,
			const struct sort_key *key)
{
	ssize_t position = sort_keys__find(&layout->fields, key);

	return position < 0 ? 0 : tuple[position];
}

u64 tuple__add_bytes(u64_vector *tuple, const void *bytes, size_t size)
{
	size_t start = tuple->count;

	if (size) {
		vector__resize(tuple, start + howmany(size, sizeof(u64)));
		memcpy(tuple->data + start, bytes, size);
	}
	return (u64)start << 32 | size;
}

struct cursor tuple__bytes(const u64 *tuple, u64 value)
{
	return cursor__over(tuple + (value >> 32), (u32)value);
}

void weight_matrix__combine(weight_matrix *matrix, const struct tally_layout *layout, size_t id,
			    const u64 *more)
{
	vector__resize(matrix, MAX(matrix->count, (id + 1) * layout->weights.count));

	u64 *row = weight_matrix__row(matrix, layout, id);

	for (size_t i = 0; i < layout->weights.count; i++) {
		if (layout->weights.data[i]->measure != MEASURE_SUM)
			row[i] = MAX(row[i], more[i]);
		else if (__builtin_add_overflow(row[i], more[i], &row[i]))
			row[i] = UINT64_MAX;
	}
}

void weight_matrix__scale(weight_matrix *matrix, const struct tally_layout *layout, size_t id,
			  double share)
{
	for (size_t i = 0; share < 1 && i < layout->weights.count; i++) {
		u64 *weight = &weight_matrix__row(matrix, layout, id)[i];

		if (layout->weights.data[i]->measure == MEASURE_SUM)
			*weight = (u64)((double)*weight * share);
	}
}
