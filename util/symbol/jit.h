/*
 * The code that one process generated while it ran, as its runtime announced it. Addresses get
 * reused, so each announcement is a "load" with a time. Loads are numbered from 1, and keep their
 * numbers as more are added.
 */
#pragma once

#include "util/base/arena.h"
#include "util/symbol/place.h"

struct jit_line {
	u64 start;
	struct source_line line;
};

struct jit_load {
	u64 start, end;
	u64 since_ns; /* 0 if unknown. Among loads of one time, the last wins */
	const char *name;
	const u8 *code;		       /* NULL if unknown */
	VECTOR(struct jit_line) lines; /* ascending; in the arena */
};

/* A load as it is listed at one node of the index. */
struct jit_layer {
	u64 node;
	u64 since_ns;
	u32 load;
};

/* All zeroes is empty. */
struct jit_code {
	VECTOR(struct jit_load) loads;
	struct arena arena; /* for what the loads point to */

	/*
	 * The index is a segment tree, so that no way of overlapping makes it slow. Its leaves are
	 * the ranges between edges, and the parent of node n is n / 2.
	 */
	VECTOR(struct { u64 at; }) edges; /* where any load starts or ends; ascending */
	VECTOR(struct jit_layer) layers;  /* by node, then by time */
	u32_vector first_layers;	  /* of each node */
	u32 nr_levels;			  /* that have any layers */
	size_t nr_indexed;
	u64 latest_ns; /* of the loads' times */
};

/* Makes the loads that were added since the last call findable. */
void jit_code__index(struct jit_code *code);
/* The load that held an address at a time, or 0. */
u32 jit_code__find(const struct jit_code *code, u64 address, u64 time_ns);
void jit_code__exit(struct jit_code *code);

static inline const struct jit_load *jit_code__load(const struct jit_code *code, u32 load)
{
	return load ? &code->loads.data[load - 1] : NULL;
}

/* `load` may be NULL. */
struct source_line jit_load__line(const struct jit_load *load, u64 address);
