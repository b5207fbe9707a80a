/* How far a profile can be trusted: what was not seen, in which objects, and why. */
#pragma once

#include "util/hist/names.h"

struct object_quality {
	const struct object *object;
	u64 samples;
	u64 unnamed;	 /* of its samples */
	u64 cut, broken; /* stacks that end in it */
	u64 unfinished;	 /* the kernel's own stacks that end in it, short of any entry point */
};

/* All zeroes is empty. Everything else counts samples. */
struct quality {
	u64 samples, named;
	u64 stacks[NR_STACK_STATES]; /* STACK_UNCHECKED has those that seem to end early */
	u64 records, lost;	     /* of all kinds, as the kernel does not say which it lost */
	u64 throttles;
	MAP(u32, struct object_quality) objects;
};

/* Counts the samples of a named profile. */
void quality__add_profile(struct quality *quality, const struct profile *profile,
			  const struct names *names, const u32_vector *frame_ids);
void quality__add_losses(struct quality *quality, const struct scan_counts *counts);
/* Counts a stack whose outermost frame is in `last`. */
void quality__add_stack(struct quality *quality, enum stack_state state, const struct object *last,
			u64 samples);
void quality__add_leaf(struct quality *quality, const struct object *object, bool is_named,
		       u64 samples);
void quality__exit(struct quality *quality);

/* The samples that had a user stack to unwind. */
u64 quality__nr_stacks(const struct quality *quality);
