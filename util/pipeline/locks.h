/*
 * Lock contention as a profile of two tables, whose rows are locks and whose totals are the same:
 * the waiters' stacks, and what the holders were doing meanwhile. Each stack has its lock's name as
 * its outermost frame.
 */
#pragma once

#include "util/hist/lock-kind.h"
#include "util/pipeline/analysis.h"

enum lock_table {
	WAITERS,
	HOLDERS
};

#define WAITERS_TABLE "waiters"
#define HOLDERS_TABLE "holders"

struct lock_options {
	struct filter waiters; /* only its processes, threads and commands apply */
	struct pattern names;
	u32 kinds;	/* a bit for each enum lock_kind; 0 for those of contention */
	bool by_caller; /* a row for each function that waited, whatever the lock */
};

struct lock_row {
	const char *name;
	const char *caller; /* the first that was seen waiting; NULL if unknown */
	enum lock_kind kind;
	bool is_variable;
	u32 nr_locks;
	u64 address; /* of the first of those; 0 if unknown */
	s32 pid;
};

/* All zeroes but the options is ready to read. */
struct locks {
	struct lock_options options;
	MAP(u64, struct lock_row) rows; /* by the value of the key */
	u64 shown_ns, summed_ns;	/* the second is a part of the first */
	u64 filtered_ns;		/* of contention that the options leave out */
	u64 apart_ns;			/* likewise, of waits that are no contention */
	u64 unseen_ns;			/* of waits that ended before they could be looked at */
	bool has_wakers, has_addresses;
};

/* The key of the rows. It means nothing in other views. */
extern const struct sort_key lock_key;

void locks__ask(struct analysis_options *options);
/* Stands in for analysis__read_all(). The rows' texts live as long as the analysis. */
MUST_CHECK struct error *locks__read(struct locks *locks, struct analysis *analysis);
void locks__exit(struct locks *locks);
