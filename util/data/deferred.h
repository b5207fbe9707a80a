/*
 * Deferred callchains. Newer kernels can end a sample's chain with a cookie, and send the user
 * frames in a record of their own once the task returns to user space. This puts the two together.
 */
#pragma once

#include "util/data/sample.h"

struct deferred_key {
	u64 cookie;
	s64 tid;
};

struct waiting_sample {
	const struct event *event;
	struct record *record;
};

typedef VECTOR(struct waiting_sample) waiting_samples;

/* All zeroes is an empty set. */
struct deferred_chains {
	MAP(struct deferred_key, waiting_samples) waiting;
};

/* If the sample lacks its user frames, keeps a copy of it and returns true. */
bool deferred_chains__hold(struct deferred_chains *chains, const struct sample *sample);
/* Appends the samples that were waiting for this record, now whole. */
void deferred_chains__complete(struct deferred_chains *chains, s32 tid, const struct record *record,
			       struct strbuf *out);
/* Appends all that still wait, with their kernel frames alone. */
void deferred_chains__give_up(struct deferred_chains *chains, struct strbuf *out);
void deferred_chains__exit(struct deferred_chains *chains);
