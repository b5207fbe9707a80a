/*
 * Paths: stacks as a reader sees them. Frames become sites, inlined calls are spelled out, and the
 * filters on functions are applied. Many stacks have one path.
 */
#pragma once

#include "util/hist/name-filter.h"

struct path_options {
	const struct filter *filter;
	struct pattern parent;	       /* the innermost such function is a stack's "parent" */
	struct pattern ignore_callees; /* the outermost such function counts as the leaf */
};

/* Longer paths lose their outer part. */
enum {
	LONGEST_PATH = UINT16_MAX
};

struct stack_path {
	u32 path;     /* NO_ID if a filter leaves the stack out */
	u32 own_site; /* where its self time goes: the innermost function that is not inlined */
	u32 parent;   /* a function, or NO_ID */
};

/* All zeroes is empty. */
struct paths {
	struct interner sites;		    /* a path is a list of site ids, innermost first */
	VECTOR(struct stack_path) of_stack; /* by the profile's stack ids */
};

/* `frame_ids` is what names__resolve_profile() gave. */
void paths__build(struct paths *paths, const struct path_options *options,
		  const struct profile *profile, const struct names *names,
		  const u32_vector *frame_ids);
void paths__exit(struct paths *paths);
