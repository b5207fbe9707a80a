/*
 * Where a recorder's records go: into one file, into a series of files, or into a flight recorder,
 * which keeps the latest in memory and writes them out when asked to.
 */
#pragma once

#include "util/record/rotation.h"
#include "util/record/segment.h"

struct recording_summary {
	const char *path;
	u64 size;
	bool has_stacks;
	bool is_sampled;   /* as opposed to tracing every occurrence of something */
	bool is_full;	   /* it is the last, because of `most_bytes` */
	bool is_displaced; /* another recorder has the path that was asked for */
	const struct quality *quality;
};

struct recorder_options {
	const char *path; /* "-" is standard output */
	int compression_level;
	u64 most_bytes; /* of all files, or of a flight recorder's memory; 0 for the default */
	bool overwrites;
	struct rotation_options rotation;
	char *const *command_line; /* prof's own */
	u64 started_ns;		   /* CLOCK_REALTIME; files written since then are not replaced */
	/* Called for each file but the last, once it is complete. May be NULL. */
	void (*announce)(const struct recording_summary *summary);
	/* Called when a snapshot has failed and the flight recorder goes on. */
	void (*warn)(const struct error *error);
};

/* All of it outlives the output. */
struct record_output_setup {
	const struct recorder_options *options;
	struct header *header;
	const struct machine *machine;
	struct naming_options naming;
	struct recording_summary summary; /* what is the same for every file */
	/* Called for each segment but the first, to add to what it begins with. May be NULL. */
	void (*on_segment)(void *context, struct run_segment *segment);
	void *context;
};

struct record_output;

/* Creates the first file under a temporary name. */
MUST_CHECK struct error *record_output__open(const struct record_output_setup *setup,
					     struct record_output **opened);
void record_output__delete(struct record_output *output);

/* Writes the header, which must be complete by now, and puts the file in place. */
MUST_CHECK struct error *record_output__begin(struct record_output *output);

/* Both stay valid until the round ends. Append whole records, then call
 * record_output__flush_if_full(). */
struct run_segment *record_output__segment(struct record_output *output);
struct strbuf *record_output__records(struct record_output *output);
MUST_CHECK struct error *record_output__flush_if_full(struct record_output *output);
/* Sets `is_used[id]` for each object that is still to be named. */
void record_output__mark_objects(const struct record_output *output, bool *is_used);
/* Whether the limit on size has been reached, so that no more should be added. */
bool record_output__is_full(const struct record_output *output);

/* The machine must be as the round's records leave it. */
MUST_CHECK struct error *record_output__end_round(struct record_output *output);
/* After a round: whether the time, the size or `is_asked` say that a file is to be completed. */
bool record_output__is_due(struct record_output *output, bool is_asked);
MUST_CHECK struct error *record_output__end_file(struct record_output *output);
MUST_CHECK struct error *record_output__finish(struct record_output *output);
/* Of the file that was completed last. */
const struct recording_summary *record_output__summary(const struct record_output *output);
