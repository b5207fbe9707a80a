/*
 * A part of a run that can be read without what came before it. Each file of --switch-output is one
 * segment, and a flight recorder holds several, so that it can drop the oldest.
 */
#pragma once

#include "util/record/addresses.h"

/* All zeroes is empty. */
struct run_segment {
	struct strbuf synthesized; /* records for the tasks and maps that existed at its start */
	struct strbuf records;	   /* only in a flight recorder; otherwise they go to a file */
	struct sampled_addresses addresses;
	MAP(u64, bool) script_functions; /* that its records have described */
	stack_outlines outlines;	 /* by the ids of `addresses` */
	struct quality quality;		 /* without the samples, until they are named */
	u64 first_ns, last_ns;		 /* of its samples */
};

static inline void run_segment__note_time(struct run_segment *segment, u64 time_ns)
{
	segment->first_ns = segment->first_ns ?: time_ns;
	segment->last_ns = MAX(segment->last_ns, time_ns);
}

/* Adds a later segment's addresses, figures and times, but not its records. */
void run_segment__add_up(struct run_segment *sum, const struct run_segment *later);
void run_segment__exit(struct run_segment *segment);

/* Oldest first. */
typedef VECTOR(struct run_segment) segment_list;

/* Appends a segment that starts from the machine's state. Its records get `event`'s trailer. */
void segment_list__begin_next(segment_list *segments, const struct machine *machine,
			      const struct event *event);
void segment_list__drop_oldest(segment_list *segments);
/* Drops old segments until the records fit into `most_bytes`, but never the latest records. */
void segment_list__trim(segment_list *segments, u64 most_bytes);
void segment_list__exit(segment_list *segments);
