/* Two sets of recordings, compared function by function. Functions are matched by name. */
#pragma once

#include "util/hist/change.h"
#include "util/hist/hists.h"
#include "util/hist/stack-tree.h"

enum side {
	BEFORE,
	AFTER
};

/* The chance that anything at all is called a change when nothing has changed. */
#define FALSE_ALARM_CHANCE 0.01

enum cost_kind {
	SELF_COST,
	TOTAL_COST
};

struct run_costs {
	struct cost of_kind[2];
};

/* One recording. */
struct compared_run {
	enum side side;
	struct cost all;
	double usual_period;
	double scale;			    /* brings its costs to the machine's mean speed */
	VECTOR(struct run_costs) functions; /* by id in `names` */
};

struct compared {
	const char *name;
	bool is_in[2]; /* by side */
	struct change self, total;
};

struct node_periods {
	u64 total[2]; /* by side, over all its runs */
};

/* All zeroes is empty. */
struct comparison {
	char *event;
	struct strbuf title; /* of the keys that the functions' names are made of */
	bool counts_time, counts_bytes, is_of_heap, has_stacks, keeps_tree, never_scales;
	size_t nr_runs[2];
	VECTOR(struct compared_run) runs;
	struct interner names;
	/*
	 * The paths of both sides, for a differential flame graph. Its functions are ids in
	 * `names`.
	 */
	struct stack_tree tree;
	VECTOR(struct node_periods) periods; /* by node */
	u64 tree_total[2];

	/* Once it is concluded: */
	VECTOR(struct compared) functions; /* by the size of their change */
	struct compared all;		   /* never scaled */
	struct change whole;		   /* the same, scaled as the functions are */
	double speed_spread;		   /* relative to the mean; 0 if nothing is scaled */
};

/*
 * Finds the table to compare in a recording. The first recording settles the event: that which is
 * named, or with NULL the first that has samples. A later one may have it with other modifiers.
 */
MUST_CHECK struct error *comparison__choose_table(struct comparison *comparison,
						  const struct hist_set *set, const char *event,
						  const struct hists **hists);
/* Adds the measures that a table needs for comparison__add(). */
void comparison__ask(sort_keys *measures);
/* Adds a run from its table. Each row counts as a function, named by its keys. */
void comparison__add(struct comparison *comparison, enum side side, const struct hist_set *set,
		     const struct hists *hists);
/* The same in steps: a run, and then each of its functions. */
void comparison__add_run(struct comparison *comparison, enum side side, struct cost all,
			 double usual_period);
void comparison__add_function(struct comparison *comparison, const char *name, struct cost self,
			      struct cost total);
void comparison__conclude(struct comparison *comparison);
/* The largest significant growth by more than `above_percent`, or NULL. */
const struct compared *comparison__find_regression(const struct comparison *comparison,
						   double above_percent);
void comparison__exit(struct comparison *comparison);

static inline bool compared__has_changed(const struct compared *compared)
{
	return change__is_significant(&compared->self) || change__is_significant(&compared->total);
}
