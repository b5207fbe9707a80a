/* A segment of a run that can be read without what came before it, and what is known about it. */
#pragma once

#include "util/record/capture.h"

/* All zeroes is empty. */
struct run_segment {
	struct strbuf opening; /* records for the tasks and maps that were there when it began */
	struct strbuf records; /* only in a flight recorder: otherwise they go straight to a file */
	struct capture capture;
	struct quality quality;
	u64 first_ns, last_ns; /* of its samples */
	u64 lost_before;       /* records that the run had lost when it began */
};

static inline void run_segment__note_time(struct run_segment *segment, u64 time_ns)
{
	segment->first_ns = segment->first_ns ?: time_ns;
	segment->last_ns = MAX(segment->last_ns, time_ns);
}

/* Adds what is known about a later segment, but not its records. */
void run_segment__add_up(struct run_segment *sum, const struct run_segment *later);
void run_segment__exit(struct run_segment *segment);
