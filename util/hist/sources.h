/* Source files, read once each, for showing beside instructions. */
#pragma once

#include "util/base/interner.h"
#include "util/base/text.h"
#include "util/symbol/place.h"

struct source_options {
	const char *prefix; /* put before each path */
	u64 prefix_strip;   /* how many leading folders to take off first */
};

struct source_file {
	struct strbuf text;
	u32_vector line_starts; /* with one more at the end */
};

struct sources {
	struct source_options options;
	struct interner paths;
	VECTOR(struct source_file) files;
	struct strlist missing, newer; /* paths, each once */
};

static inline void sources__init(struct sources *sources, const struct source_options *options)
{
	*sources = (struct sources){ .options = *options };
}

/* Reads a file, unless it is NULL or has been read. One that is newer than `built_ns` is noted. */
const struct source_file *sources__read(struct sources *sources, const char *path, u64 built_ns);
/*
 * Appends a line as printable text. False if there is none. Any number of threads may call it for
 * files that have been read.
 */
bool sources__line(struct sources *sources, struct source_line line, u64 built_ns,
		   struct strbuf *out);
/* Adds a note on the files that are missing, and one on those that are newer than the code. */
void sources__explain(const struct sources *sources, struct strlist *notes);
void sources__exit(struct sources *sources);
