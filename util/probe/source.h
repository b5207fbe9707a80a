/* What a file's debug info says about where its source went. */
#pragma once

#include "util/probe/function.h"

typedef VECTOR(struct probe_site) probe_sites;

/* The code of one line, in all the files that it was looked for in. */
struct line_request {
	const char *source; /* the end of its path */
	u32 line;
	/* What was seen on the way, for when there is none. */
	bool saw_debug_info, saw_source;
	u32 next_line; /* the first after it that has code, or 0 */
};

/* Appends the places at which the line begins to run, in each copy of its code. */
void probe_file__find_line(const struct probe_file *file, struct line_request *request,
			   probe_sites *sites);
/* The line of an address. Its file is NULL if that is unknown, and else lives as long as `file`. */
struct source_line probe_file__line_at(const struct probe_file *file, u64 address);

/* UNDECIDED without debug info. */
enum tristate probe_file__has_inlined_copies(const struct probe_file *file, const char *function);
