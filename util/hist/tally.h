/*
 * A tally adds up the samples that agree in event, stack and the fields that a view asked for.
 *
 * The fields are a tuple: a u64 for each of the layout's keys, followed by any bytes that those
 * refer to. The weight is a vector: the period and the number of samples, which every view needs,
 * and a u64 for each of the layout's weights.
 */
#pragma once

#include "util/base/cursor.h"
#include "util/base/vector.h"
#include "util/data/coverage.h"
#include "util/hist/script-outcome.h"

typedef VECTOR(const struct sort_key *) sort_keys;

struct tally_key {
	u32 event;
	u32 stack;	/* for a branch: its source, then its target */
	u32 fields;	/* an id in the profile's tuples */
	u8 stack_state; /* for time that has no samples: NR_STACK_STATES plus its kind */
	u8 heap_table;	/* its position among the heap's tables + 1, or 0 */
	struct script_outcome script;
};

static inline enum time_kind tally_key__time_kind(const struct tally_key *key)
{
	return key->stack_state < NR_STACK_STATES ? TIME_SAMPLED
						  : key->stack_state - NR_STACK_STATES;
}

struct weight {
	u64 period;
	u64 samples;
};

static inline void weight__add(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

/* All zeroes is a layout with no fields and no extra weights. */
struct tally_layout {
	sort_keys fields, weights;
	const struct sort_key *bucket; /* the field that percentiles come from, or NULL */
};

/* Makes room for a key or a weight, unless it has some or is not read from samples. */
void tally_layout__add(struct tally_layout *layout, const struct sort_key *key);
void tally_layout__exit(struct tally_layout *layout);
/* A key's value in a tuple, or 0 if the layout lacks the key. */
u64 tally_layout__field(const struct tally_layout *layout, const u64 *tuple,
			const struct sort_key *key);

/* Appends bytes to a tuple, and returns the value that refers to them. */
u64 tuple__add_bytes(u64_vector *tuple, const void *bytes, size_t size);
struct cursor tuple__bytes(const u64 *tuple, u64 value);

/* Extra weights by id, as a matrix with a column for each of a layout's weights. */
typedef u64_vector weight_matrix;

static inline u64 *weight_matrix__row(const weight_matrix *matrix,
				      const struct tally_layout *layout, size_t id)
{
	return matrix->data + id * layout->weights.count;
}

void weight_matrix__combine(weight_matrix *matrix, const struct tally_layout *layout, size_t id,
			    const u64 *more);

/* Adds a row of one matrix to a row of another, which grows as needed. */
static inline void weight_matrix__add(weight_matrix *to, const struct tally_layout *layout,
				      size_t to_id, const weight_matrix *from, size_t from_id)
{
	if (unlikely(layout->weights.count))
		weight_matrix__combine(to, layout, to_id,
				       weight_matrix__row(from, layout, from_id));
}

/* Adjusts a row for keeping only a share of its samples. */
void weight_matrix__scale(weight_matrix *matrix, const struct tally_layout *layout, size_t id,
			  double share);
