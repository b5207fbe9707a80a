/* Cuts the bytes of one file or pipe into records, unpacks compressed ones, and feeds a scan. */
#pragma once

#include "util/data/scan.h"

#define UNTIL_END_OF_FILE UINT64_MAX

/* Sees each record as it is read, with the offset of it or of the record that it was packed in. */
typedef void record_observer(const struct header *header, const struct record *record, u64 offset);

struct stream;

/* Takes over `fd`, which is positioned at `offset`, to read `size` bytes from it. */
struct stream *stream__new(int fd, u64 offset, u64 size, struct scan *scan, struct header *header);
void stream__delete(struct stream *stream);

enum stream_status {
	STREAM_FLOWING,
	STREAM_PAUSED, /* a pipe has nothing more for now */
	STREAM_ENDED,
	STREAM_ENDED_EARLY, /* in the middle of a record, or before `size` bytes */
};

/* Feeds the scan up to one block, and adds what it took from the file to `*nr_read`. */
MUST_CHECK struct error *stream__step(struct stream *stream, record_observer *observer,
				      enum stream_status *status, u64 *nr_read);
/* The offset of the first byte that has not become a record. */
u64 stream__offset(const struct stream *stream);
