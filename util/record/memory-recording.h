/* Room for a recording that leaves nothing behind, and replaces no perf.data. */
#pragma once

#include "util/base/error.h"

/* All zeroes is none. */
struct memory_recording {
	int fd;
	char *path; /* for writing and reading it */
};

MUST_CHECK struct error *memory_recording__open(struct memory_recording *recording);
void memory_recording__exit(struct memory_recording *recording);
