/*
 * Where a recorder's records go: into one file, into a series of files, or into a flight recorder,
 * which keeps the latest in memory and writes them out when asked to.
 */
#pragma once

#include "util/record/rotation.h"
#include "util/record/stretch.h"

struct recording_summary {
	const char *path;
	u64 size;
	bool has_stacks;
	bool is_sampled; /* as opposed to tracing every occurrence of something */
	bool is_full;	 /* it is the last, because of `most_bytes` */
	const struct quality *quality;
};

struct recorder_options {
	const char *path; /* "-" is standard output */
	int compression_level;
	u64 most_bytes; /* of all files, or of a flight recorder's memory; 0 for the default */
	bool overwrites;
	struct rotation_options rotation;
	char *const *command_line; /* prof's own */
	/* Called for each file but the last, once it is complete. May be NULL. */
	void (*announce)(const struct recording_summary *summary);
};

/* All of it outlives the store. */
struct store_setup {
	const struct recorder_options *options;
	struct header *header;
	const struct machine *machine;
	struct capture_options capture;
	struct recording_summary summary; /* what is the same for every file */
};

struct store;

/* Creates the first file under a temporary name. */
MUST_CHECK struct error *store__open(const struct store_setup *setup, struct store **opened);
void store__delete(struct store *store);

/* The header's description is complete now, and the file takes the old one's place. */
MUST_CHECK struct error *store__begin(struct store *store);

/* Both stay valid until the round ends. Append whole records, then call store__flush_if_full(). */
struct stretch *store__stretch(struct store *store);
struct strbuf *store__records(struct store *store);
MUST_CHECK struct error *store__flush_if_full(struct store *store);
/* Sets `is_used[id]` for each object that is still to be named. */
void store__mark_objects(const struct store *store, bool *is_used);
/* Whether the limit on size has been reached, so that no more should be added. */
bool store__is_full(const struct store *store);

/*
 * The machine must be as the round's records leave it. If the time, the size or `is_asked` say so,
 * completes a file. Sets whether a new stretch has begun.
 */
MUST_CHECK struct error *store__end_round(struct store *store, bool is_asked, bool *has_begun);
MUST_CHECK struct error *store__finish(struct store *store);
/* Of the file that was completed last. */
const struct recording_summary *store__summary(const struct store *store);
