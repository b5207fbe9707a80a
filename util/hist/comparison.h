/* Two sets of recordings, compared function by function. Functions are matched by name. */
#pragma once

#include "util/hist/change.h"
#include "util/hist/hists.h"

enum side {
	BEFORE,
	AFTER
};

/* The chance that anything at all is called a change when nothing has changed. */
#define FALSE_ALARM_CHANCE 0.01

struct compared {
	const char *name;
	struct measurements self_runs[2], total_runs[2]; /* by side */
	struct change self, total;
};

/* The paths of both sides as one tree, for a differential flame graph. */
struct compared_node {
	u32 parent; /* NO_ID in a root */
	u32 name;   /* an id in `names` */
};

struct node_periods {
	u64 total[2]; /* by side, over all its runs */
};

/* All zeroes is empty. */
struct comparison {
	char *event;
	bool counts_time, has_stacks, keeps_tree;
	size_t nr_runs[2];
	VECTOR(double) usual_periods[2]; /* of each run */
	struct compared all;
	struct interner names;
	VECTOR(struct compared) functions; /* by name, until it is concluded */
	MAP(struct compared_node, struct node_periods) tree;
};

/* The set's one key is `name`. */
void comparison__add(struct comparison *comparison, enum side side, const struct hist_set *set,
		     const struct hists *hists);
/* Estimates the changes, and sorts the functions by the size of theirs. */
void comparison__conclude(struct comparison *comparison);
void comparison__exit(struct comparison *comparison);

static inline bool compared__has_changed(const struct compared *compared)
{
	return change__is_significant(&compared->self) || change__is_significant(&compared->total);
}
