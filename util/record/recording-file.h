/* One perf.data file of a run, whose errors say what is left of it and what to do. */
#pragma once

#include "util/data/writer.h"

/* All zeroes is closed. */
struct recording_file {
	struct output output;
	struct writer *writer; /* NULL until it has begun */
	u64 preface_size;      /* of the header and the synthesized records */
};

/* Writes the header and the `synthesized` records to the output, which has been created. */
MUST_CHECK struct error *recording_file__begin(struct recording_file *file, struct header *header,
					       int compression_level,
					       const struct strbuf *synthesized);
/* These do what the writer's functions of the same names do. */
MUST_CHECK struct error *recording_file__flush_if_full(struct recording_file *file);
MUST_CHECK struct error *recording_file__end_round(struct recording_file *file);
MUST_CHECK struct error *recording_file__finish(struct recording_file *file);

/*
 * Whether it has reached `size`, and is at most half preface. Without the second condition, a
 * process with many maps would fill each file with nothing but another copy of them.
 */
bool recording_file__has_reached(const struct recording_file *file, u64 size);
void recording_file__exit(struct recording_file *file);
