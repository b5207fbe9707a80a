/* The slowest calls of one function: those over a time, or a share of all. */
#pragma once

#include "util/base/error.h"
#include "util/base/vector.h"
#include "util/calls/site-roles.h"

/* All zeroes asks for none. */
struct slowness {
	bool is_given;
	u64 ns;
	double percentile; /* 0 if a time is given */
};

/* "10ms" or "p99". */
MUST_CHECK struct error *slowness__parse(struct slowness *slowness, const char *text);

/*
 * A percentile is known only at the end, so until then all calls are kept that there is room for.
 * When that runs out, the faster half goes, and `floor_ns` rises.
 */
struct slow_calls {
	VECTOR(struct call_span) spans;
	u64 floor_ns;	 /* no faster call is kept */
	bool is_partial; /* some that were asked for have gone */
};

void slow_calls__add(struct slow_calls *slow, const struct call_span *span);
/* Leaves those that were asked for, of so many calls in all. */
void slow_calls__select(struct slow_calls *slow, const struct slowness *slowness, u64 nr_calls);
