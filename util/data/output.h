/*
 * Every file that prof writes for its user, and the rules for what it may replace.
 *
 * A file has a temporary name until it is put in place, so a run that fails early leaves everything
 * as it was. Logs, pipes and devices are written directly.
 *
 * A recording is locked with flock(2) while it is written, which tells other runs to leave it
 * alone.
 */
#pragma once

#include "util/base/safe-path.h"

enum output_kind {
	OUTPUT_EXPORT,	      /* replaces any file but a recording */
	OUTPUT_LOG,	      /* likewise, but can be read while it grows */
	OUTPUT_APPENDED_LOG,  /* adds to any file but a recording */
	OUTPUT_RECORDING,     /* keeps the previous file as FILE.old */
	OUTPUT_NEW_RECORDING, /* replaces nothing */
};

struct output_options {
	const char *path; /* "-" is standard output */
	enum output_kind kind;
	mode_t mode;	/* for a log, before the umask */
	u64 started_ns; /* CLOCK_REALTIME; a file written since is another run's. 0 for now */
};

/* All zeroes is closed. */
struct output {
	int fd;
	char *path;
	char *temporary;   /* its name in the folder; NULL once in place, or if written directly */
	bool is_stream;	   /* cannot seek */
	bool is_displaced; /* another run has the name that was asked for, so `path` is FILE-N */

	enum output_kind kind;
	u64 started_ns;
	struct safe_path place; /* with the name that was asked for */
	char *name;		/* the one that it has in that folder, once in place */
};

/* Fails if output__create() would, but changes nothing and does not open a FIFO. */
MUST_CHECK struct error *output__check(const struct output_options *options);
/* Under sudo, the file belongs to the user who ran sudo. */
MUST_CHECK struct error *output__create(struct output *output,
					const struct output_options *options);
MUST_CHECK struct error *output__write(struct output *output, const void *bytes, size_t size);
MUST_CHECK struct error *output__put_in_place(struct output *output);
/* Names it FILE plus `suffix`, whether it was in place or not. EEXIST if that name is taken. */
MUST_CHECK struct error *output__rename(struct output *output, const char *suffix);
/* Removes the file that an earlier output with the same path was renamed to. */
void output__remove_renamed(const struct output *output, const char *suffix);
/* Removes the file if it was never put in place. */
void output__exit(struct output *output);
