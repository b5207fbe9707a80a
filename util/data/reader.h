/*
 * Reads a recording (file, pipe, folder, gzipped, compressed) as a series of batches.
 *
 * Damage does not lose what came before it: the batches just end there, and reader__verdict()
 * tells about it once the caller has shown what could be read.
 */
#pragma once

#include "util/base/pool.h"
#include "util/data/input.h"
#include "util/data/stream.h"

struct reader_options {
	const char *path; /* "-" is standard input */
	bool force;
	size_t batch_size; /* in bytes, roughly */
	struct pool *pool; /* on which to read ahead; may be NULL */
	bool in_order;	   /* batch__in_order() will be called, so it may as well be done ahead */
	/* One thread consumes the batches, so more are read ahead to even out their sizes. */
	bool is_used_serially;
	record_observer *observer; /* may be NULL */
	event_test *wants_samples; /* if set, other events' samples are only counted */
};

struct reader;

MUST_CHECK struct error *reader__open(const struct reader_options *options, struct reader **opened);
void reader__delete(struct reader *reader);
DEFINE_AUTO(reader)

/* In a pipe, the header is filled in by the time of the first batch. */
struct header *reader__header(struct reader *reader);
const struct input *reader__input(const struct reader *reader);
/* Only to be read after the last batch. */
const struct scan_counts *reader__counts(const struct reader *reader);

/* The next batch, valid until the next call; NULL after the last one. */
struct batch *reader__next(struct reader *reader);
/* Says what was left unread and why. Damage is an error; an unfinished file only gets a notice. */
MUST_CHECK struct error *reader__verdict(struct reader *reader);
