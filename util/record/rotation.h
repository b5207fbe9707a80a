/* The files of a run that writes several: when to begin the next, and what to call them. */
#pragma once

#include "util/base/text.h"

struct rotation_options {
	bool is_wanted;	 /* by --switch-output */
	u64 every_ns;	 /* 0 if time does not matter */
	u64 every_bytes; /* likewise */
	u64 most_files;	 /* 0 keeps them all */
};

/* Adds "signal", a time such as "30s" or a size such as "100M". NULL stands for "signal". */
MUST_CHECK struct error *rotation_options__parse(struct rotation_options *options,
						 const char *text);

/* All zeroes is empty. */
struct rotation {
	struct strlist paths; /* oldest first */
	u64 latest_stamp;
};

/* The path with the date and time appended, as perf does it. Each sorts after the one before. */
char *rotation__next_path(struct rotation *rotation, const char *path);
/* Takes note of a finished file, and removes those that are now too many. */
void rotation__add(struct rotation *rotation, const char *path, u64 most_files);
void rotation__exit(struct rotation *rotation);
