/*
 * A file that takes the place of an earlier one only when told to. Until then it has a temporary
 * name, so a run that fails early leaves everything as it was.
 */
#pragma once

#include "util/base/error.h"

#include <sys/types.h>

struct output {
	int fd;
	char *path;
	char *temporary; /* NULL once in place, and for pipes and devices */
	bool is_stream;	 /* cannot seek */
};

enum previous_file {
	REPLACE_PREVIOUS,
	KEEP_PREVIOUS_AS_OLD
};

/* "-" is standard output. Under sudo, the file belongs to the user who ran sudo. */
MUST_CHECK struct error *output__create(struct output *output, const char *path, mode_t mode);
MUST_CHECK struct error *output__put_in_place(struct output *output, enum previous_file previous);
/* Gives it another name: at once if it is in place, or else for when it is put there. */
MUST_CHECK struct error *output__rename(struct output *output, const char *path);
MUST_CHECK struct error *output__write(struct output *output, const void *bytes, size_t size);
/* Removes the file if it was never put in place. */
void output__exit(struct output *output);
