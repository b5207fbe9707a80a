/*
 * Names for scripts' functions that have a file. Many share a name, such as `main` or `<module>`,
 * so the shortest part of the place that tells them apart is added to it: "run (web/app.py)".
 * The function's `symbol` stays as the script has it.
 */
#pragma once

#include "util/hist/names.h"

/* Renames the functions that share their name with another. */
void script_names__tell_apart(struct names *names);

struct known_function {
	u32 name, label; /* ids in `strings` and `labels` */
	u32 line;
};

/* A source file, under the path that the last recording had for it. */
struct known_file {
	const char *path;
	VECTOR(struct known_function) functions;
};

/* The functions of several recordings, whose files may have moved or changed. Zeroes are empty. */
struct script_matcher {
	struct interner strings;
	struct interner labels;
	VECTOR(struct known_file) files;
};

/*
 * Renames a recording's functions, so that they have the same name as in the recordings before if
 * and only if they are the same function. The names live as long as the matcher.
 */
void script_matcher__rename(struct script_matcher *matcher, struct names *names);
void script_matcher__exit(struct script_matcher *matcher);
