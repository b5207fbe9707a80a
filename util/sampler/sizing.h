/*
 * Chooses the size of the rings, the default rate and the default size of the stack copy together:
 * a sample takes its whole copy's size in a ring, whatever part of it is used.
 *
 * Depth comes before rate. The copy shrinks only for a rate or a ring that the user chose.
 */
#pragma once

#include "util/sampler/sampling.h"

struct sizing {
	const struct sampling_options *options;
	struct evlist *list;	/* configured, and without events that cannot be opened */
	const int_vector *cpus; /* that are sampled */
	size_t largest_ring;	/* to take unasked */

	bool has_too_many_cpus; /* for the usual rate */
};

/* Keeps the default rate within what prof can finish, and returns the size of ring for it. */
size_t sizing__plan(struct sizing *sizing);
/* Fits the events to the rings that could be had. `remark` tells of any default that fell short. */
void sizing__fit(const struct sizing *sizing, size_t ring, struct strbuf *remark);
