/* The pieces of code that samples fell in, each with its samples by address. */
#pragma once

#include "util/base/pool.h"
#include "util/hist/listing.h"

/* A piece of code to annotate. One function can be several: a JIT compiles it again and again. */
struct routine {
	struct object *object;
	const char *name, *symbol, *aliases;
	u32 load;
	u64 start, end;
	struct source_line definition; /* of a script's function, whose addresses are lines */
	u64 bias;		       /* from an address to the offset in the object */
};

struct routine routine__of_frame(const struct names *names, u32 frame_id);

struct hit {
	u64 address;
	u32 column;
	struct weight weight;
};

struct sampled_routine {
	struct routine routine;
	u32 function;
	double share; /* its largest, of any event, in percent */
	VECTOR(struct hit) hits;
};

/* All zeroes is empty. */
struct routines {
	struct sampled_routine *data;
	size_t count;
	size_t capacity;
};

/* Lists the routines that have samples in any of the hists, hottest first. */
void routines__find(const struct hist_set *set, const hists_group *columns,
		    struct routines *routines);
void routines__exit(struct routines *routines);
/*
 * Keeps those of one name, given mangled or not, with or without parameters. If there are none, it
 * keeps those that have samples in an inlined function of that name, and sets `is_inlined`.
 */
MUST_CHECK struct error *routines__keep_named(struct routines *routines, const char *name,
					      struct pool *pool, bool *is_inlined);
