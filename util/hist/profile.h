/*
 * Samples, folded: each distinct frame and stack once, and a weight for each distinct combination
 * of a stack with the fields that a view asked for. Nothing here has a name yet.
 */
#pragma once

#include "util/base/interner.h"
#include "util/unwind/walker.h"

struct weight {
	u64 period;
	u64 samples;
};

static inline void weight__add(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

/* The fields of a tally that are kept apart only on request. The others are 0. */
enum tally_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1, /* with the process's name */
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_BRANCH_FLAGS = 1 << 4,
	FIELD_TIME = 1 << 5,
	FIELD_PAYLOAD = 1 << 6,
};

struct tally_key {
	u32 event;
	u32 stack; /* for a branch: its source, then its target */
	comm_ref comm, process_comm;
	s32 pid, tid, cpu;
	u32 particulars; /* see profile__particulars() */
	u16 branch_cycles;
	u8 branch_prediction; /* BRANCH_PREDICTED, BRANCH_MISPREDICTED or 0 */
	u8 stack_state;
};

/* One sample, for views along time. */
struct moment {
	u64 time_ns, period;
	u32 tally;
};

/* All zeroes is an empty profile. A frame's or tally's id is its index. */
struct profile {
	MAP(struct frame,
	    u32) frames;	/* with the id + 1 of the stack that is just that frame, or 0 */
	struct interner stacks; /* of frame ids, innermost first */
	struct interner particulars;
	MAP(struct tally_key, struct weight) tallies;
	VECTOR(struct moment) timeline;
};

static inline const struct frame *profile__frame(const struct profile *profile, u32 id)
{
	return &profile->frames.data[id].key;
}

/* What few views tell samples apart by. It is kept out of the key, which every sample pays for. */
struct particulars {
	u64 slice_ns;	       /* when its slice of time starts */
	struct cursor payload; /* of a tracepoint */
};

/* Returns what goes into a tally's key. A key that has 0 there has zeroed particulars. */
u32 profile__add_particulars(struct profile *profile, struct particulars particulars);
struct particulars profile__particulars(const struct profile *profile, const struct tally_key *key);

/* Adds the other's tallies, except those of no weight, and empties it. */
void profile__absorb(struct profile *profile, struct profile *other);
/* Keeps each sample with the given chance, and frees what no sample uses any more. */
void profile__decay(struct profile *profile, double chance, unsigned short random_state[3]);
void profile__exit(struct profile *profile);
