/*
 * Samples, folded: each distinct frame and stack once, and a weight for each distinct combination
 * of a stack with the fields that a view asked for. Nothing here has a name yet.
 */
#pragma once

#include "util/base/interner.h"
#include "util/hist/tally.h"
#include "util/unwind/walker.h"

/* One sample, for views along time. */
struct moment {
	u64 time_ns, period;
	u32 tally;
	bool is_sum; /* of short waits */
};

/* A frame's or tally's id is its index. */
struct profile {
	const struct tally_layout *layout;
	/* With the id + 1 of the stack that is just that frame, or 0. */
	MAP(struct frame, u32) frames;
	struct interner stacks; /* of frame ids, innermost first */
	struct interner tuples;
	MAP(struct tally_key, struct weight) tallies;
	weight_matrix extra_weights; /* by tally */
	VECTOR(struct moment) timeline;
};

/* The layout must outlive the profile. */
static inline void profile__init(struct profile *profile, const struct tally_layout *layout)
{
	*profile = (struct profile){ .layout = layout };
}

static inline const struct frame *profile__frame(const struct profile *profile, u32 id)
{
	return &profile->frames.data[id].key;
}

static inline const u64 *profile__tuple(const struct profile *profile, const struct tally_key *key)
{
	return profile->tuples.items.data[key->fields].bytes;
}

/* Adds the other's tallies, except those with no samples. */
void profile__add(struct profile *profile, const struct profile *other);
/* The same, and empties it. */
void profile__absorb(struct profile *profile, struct profile *other);
/* Drops the tallies with no samples, and what only they used. The others keep their order. */
void profile__compact(struct profile *profile);
/* Keeps each sample with the given chance, and frees what no sample uses any more. */
void profile__decay(struct profile *profile, double chance, unsigned short random_state[3]);
void profile__exit(struct profile *profile);
