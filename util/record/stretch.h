/* A stretch of a run that can be read without what came before it, and what is known about it. */
#pragma once

#include "util/record/capture.h"

/* All zeroes is empty. */
struct stretch {
	struct strbuf opening; /* records for the tasks and maps that were there when it began */
	struct strbuf records; /* only in a flight recorder: otherwise they go straight to a file */
	struct capture capture;
	struct quality quality;
	u64 first_ns, last_ns; /* of its samples */
	u64 lost_before;       /* records that the run had lost when it began */
};

static inline void stretch__note_time(struct stretch *stretch, u64 time_ns)
{
	stretch->first_ns = stretch->first_ns ?: time_ns;
	stretch->last_ns = MAX(stretch->last_ns, time_ns);
}

/* Adds what is known about a later stretch, but not its records. */
void stretch__add_up(struct stretch *sum, const struct stretch *later);
void stretch__exit(struct stretch *stretch);
