/*
 * Replaces a profile's tallies by ones that are derived from them. Its frames, stacks and tuples
 * stay, so an old key can be changed in part and used again.
 */
#pragma once

#include "util/hist/sort.h"

struct retally {
	struct profile *profile;
	struct profile old; /* only its tallies, extra weights and timeline */
	u64_vector values;
	u32_vector stack;
};

void retally__init(struct retally *retally, struct profile *profile);
void retally__exit(struct retally *retally);

/* A key for a made-up sample, whose stack is one frame. */
struct tally_key retally__make_key(struct retally *retally, const struct sample_view *view,
				   struct frame frame);
/* Does nothing if the layout lacks the field. */
void retally__set_field(struct retally *retally, struct tally_key *key,
			const struct sort_key *field, u64 value);

struct stack_edit {
	size_t nr_dropped;		   /* of the innermost frames */
	const struct frame *inner, *outer; /* to add; either may be NULL */
};

void retally__edit_stack(struct retally *retally, struct tally_key *key, struct stack_edit edit);

/* Each returns the tally's id. */
u32 retally__add(struct retally *retally, struct tally_key key, struct weight weight);
/* Also adds the extra weights that an old tally has. */
u32 retally__add_old(struct retally *retally, struct tally_key key, struct weight weight, u32 old);
/* Takes the extra weights, and the field that percentiles come from, from a made-up sample. */
u32 retally__add_sample(struct retally *retally, struct tally_key key,
			const struct sample_view *view);
