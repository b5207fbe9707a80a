/* The files of a run that writes several: when to begin the next, and what to call them. */
#pragma once

#include "util/base/text.h"
#include "util/data/output.h"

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
	struct strlist suffixes; /* of the files that are kept, oldest first */
	u64 latest_stamp;
};

/*
 * Appends the date and time to a finished file's name, as perf does, and removes this run's oldest
 * file if there are now more than `most_files`. Each name sorts after the one before.
 */
MUST_CHECK struct error *rotation__add(struct rotation *rotation, struct output *file,
				       u64 most_files);
void rotation__exit(struct rotation *rotation);
