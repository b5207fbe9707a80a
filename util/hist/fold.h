/* Folds batches of samples into a profile, on all cores, with no allocation per sample. */
#pragma once

#include "util/base/pool.h"
#include "util/hist/filter.h"
#include "util/hist/profile.h"

struct fold_options {
	const struct filter *filter;	   /* only its times, CPUs and frames apply here */
	const struct tally_layout *layout; /* NULL has no fields and no extra weights */
	bool stacks;			   /* else only each sample's own frame */
	bool branches;			   /* counts each sample's branches in its place */
	bool weighs_latency;		   /* of each memory access, in place of its period */
	bool timeline;
	bool rows_are_tasks; /* no key or filter looks at a sample's code or details */
	u64 slice_ns;	     /* of the key `time`; 0 without it */
	size_t max_frames;   /* 0 is no limit */
};

struct fold;

/* The machine, the store and the pool must outlive it. */
struct fold *fold__new(const struct fold_options *options, const struct arch *arch,
		       const struct machine *machine, struct cfi_store *cfi, struct pool *pool);
void fold__delete(struct fold *fold);
DEFINE_AUTO(fold)

/* The machine has had the batch applied. */
void fold__add(struct fold *fold, const struct batch *batch);
/* Counts one sample, which must pass the filter. Returns its tally in fold__own_profile(). */
u32 fold__add_one(struct fold *fold, const struct entry *entry);
struct profile *fold__own_profile(const struct fold *fold);
/* Drops the unwinding rules that it has cached, as it must when objects are dropped. */
void fold__forget_rules(struct fold *fold);
/* Moves all that has been folded so far into the profile. */
void fold__collect(struct fold *fold, struct profile *profile);
