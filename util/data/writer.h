/*
 * Writes perf.data, as a file or in the pipe format, in a form that perf 6.1 and later read.
 *
 * What has been flushed can be read even if the writer never finishes.
 */
#pragma once

#include "util/data/header.h"
#include "util/data/output.h"

struct writer;

/* The output and the header must outlive the writer. Level 0 does not compress. */
struct writer *writer__new(struct output *output, struct header *header, int compression_level);
void writer__delete(struct writer *writer);
DEFINE_AUTO(writer)

/* Writes what comes before the records. The header's events must not change afterwards. */
MUST_CHECK struct error *writer__begin(struct writer *writer);

/* Append whole records to this, then call writer__flush_if_full(). */
struct strbuf *writer__records(struct writer *writer);
MUST_CHECK struct error *writer__flush_if_full(struct writer *writer);
/* Writes the records out, followed by a mark that ends the round. */
MUST_CHECK struct error *writer__end_round(struct writer *writer);
/* Writes the features as they are now, and completes the header. */
MUST_CHECK struct error *writer__finish(struct writer *writer);

/* Bytes written so far. */
u64 writer__size(const struct writer *writer);
