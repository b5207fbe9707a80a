#include "util/data/stream.h"

#include <ctype.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#define MOST_TRACING_DATA (256 * MIB)

/* Copies of a stack that never changes, the best case, shrink to about a thousandth. */
#define MOST_EXPANSION 4096
#define FREELY_UNPACKED (64 * MIB)

/* A file is mapped this much at a time, and handed on in smaller steps. */
#define MAPPED_SIZE (2 * MIB)
#define MAPPED_STEP (256 * KIB)
#define FETCHED_AHEAD (2 * KIB)

/* A buffer that reassembles whole records from partial reads. */
struct window {
	struct block *block;
	size_t taken;
};

struct stream {
	int fd;
	u64 offset; /* of the first byte in `file` that is not taken */
	u64 unread;
	u64 file_size; /* 0 for a pipe */
	struct scan *scan;
	struct header *header;
	struct window file;

	/* Some records are followed by a payload that their size leaves out. */
	u64 payload_left;
	struct strbuf *payload; /* NULL to skip it */

	/* All the compressed records form one zstd stream, whose records may straddle them. */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool unpacking;
	u64 packed_offset, nr_packed, nr_unpacked;
	struct window unpacked;
};

struct stream *stream__new(int fd, u64 offset, u64 size, struct scan *scan, struct header *header)
{
	struct stream *stream = NEW(struct stream);
	struct stat status;

	*stream = (struct stream){
		.fd = fd, .offset = offset, .unread = size, .scan = scan, .header = header
	};
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		stream->file_size = (u64)status.st_size;
	return stream;
}

void stream__delete(struct stream *stream)
{
	if (!stream)
		return;
	ZSTD_freeDStream(stream->zstd);
	close(stream->fd);
	free(stream);
}

u64 stream__offset(const struct stream *stream)
{
	return stream->offset;
}

static struct cursor window__rest(const struct window *window)
{
	if (!window->block)
		return cursor__over(NULL, 0);
	return cursor__over(window->block->bytes + window->taken,
			    window->block->size - window->taken);
}

/* Whether a record of the largest size fits after the consumed bytes. */
static bool window__has_room(const struct window *window)
{
	return window->block && window->block->capacity - window->taken > MAX_RECORD_SIZE;
}

static struct block *window__make_room(struct window *window, struct scan *scan)
{
	struct block *full = window->block;

	if (window__has_room(window))
		return full;

	struct cursor rest = window__rest(window);

	*window = (struct window){ .block = scan__open_block(scan) };
	window->block->size = cursor__left(&rest);
	memcpy(window->block->bytes, rest.at, window->block->size);
	if (full)
		scan__seal_block(scan, full);
	return window->block;
}

/* Sets `*record` to NULL if the next one is not all there. */
static struct error *window__peek(const struct window *window, const struct record **record)
{
	struct cursor rest = window__rest(window);
	const struct record *next = (const struct record *)rest.at;

	*record = NULL;
	if (cursor__left(&rest) < sizeof(*next))
		return NULL;
	if (unlikely(next->size < sizeof(*next)))
		return error__new("a record claims to have %u bytes", next->size);
	if (next->size <= cursor__left(&rest))
		*record = next;
	return NULL;
}

static struct error *deliver(struct stream *stream, record_observer *observer,
			     const struct record *record, u64 offset)
{
	TRY(scan__add(stream->scan, record));
	if (unlikely(observer))
		observer(stream->header, record, offset);
	return NULL;
}

static struct error *unpack(struct stream *stream, record_observer *observer)
{
	struct block *block = window__make_room(&stream->unpacked, stream->scan);
	ZSTD_outBuffer out = { .dst = block->bytes, .size = block->capacity, .pos = block->size };
	size_t result = ZSTD_decompressStream(stream->zstd, &out, &stream->packed);

	if (ZSTD_isError(result))
		return error__new("compressed data cannot be unpacked (%s)",
				  ZSTD_getErrorName(result));
	stream->nr_unpacked += out.pos - block->size;
	if (stream->nr_unpacked > FREELY_UNPACKED + MOST_EXPANSION * stream->nr_packed)
		return error__new("compressed data grows over %d times, which is the limit",
				  MOST_EXPANSION);
	block->size = out.pos;
	stream->unpacking = stream->packed.pos < stream->packed.size || out.pos == out.size;
	for (;;) {
		const struct record *record;

		TRY(window__peek(&stream->unpacked, &record));
		if (!record)
			return NULL;
		TRY(deliver(stream, observer, record, stream->packed_offset));
		stream->unpacked.taken += record->size;
	}
}

/* Handles records that hold compressed records, or that a payload follows. */
static struct error *open_container(struct stream *stream, const struct record *record)
{
	struct cursor body = record__body(record);

	switch (record->type) {
	case RECORD_COMPRESSED2:
		body = cursor__split(&body, cursor__u64(&body));
		__attribute__((fallthrough));
	case RECORD_COMPRESSED:
		if (!stream->zstd)
			stream->zstd = ZSTD_createDStream();
		stream->packed =
			(ZSTD_inBuffer){ .src = body.at, .size = cursor__left(&body), .pos = 0 };
		stream->packed_offset = stream->offset;
		stream->nr_packed += stream->packed.size;
		stream->unpacking = true;
		break;
	case RECORD_AUXTRACE:
		stream->payload_left = cursor__u64(&body);
		stream->payload = NULL;
		break;
	case RECORD_TRACING_DATA:
		stream->payload_left = cursor__u32(&body);
		if (stream->payload_left > MOST_TRACING_DATA)
			return error__new("the tracepoint formats are over the limit of 256 MiB");
		/* A file has them among its features. */
		stream->payload =
			stream->unread == UNTIL_END_OF_FILE && !stream->header->tracing_data.count
				? &stream->header->tracing_data
				: NULL;
		break;
	default:
		break;
	}
	return NULL;
}

static void advance(struct stream *stream, size_t size)
{
	stream->file.taken += size;
	stream->offset += size;
}

static void take_payload(struct stream *stream)
{
	struct cursor rest = window__rest(&stream->file);
	size_t size = MIN(stream->payload_left, cursor__left(&rest));

	if (stream->payload)
		strbuf__add(stream->payload, rest.at, size);
	stream->payload_left -= size;
	advance(stream, size);
}

/*
 * Each header says where the next is, so the hardware cannot prefetch them. A loop over a short
 * record's lines would be mispredicted. Long ones are copies of stacks, and all have one size.
 */
static void fetch_ahead(const struct record *record)
{
	uintptr_t start = (uintptr_t)record;

	if (record->size <= 4 * CACHE_LINE) {
		prefetch((const void *)(start + FETCHED_AHEAD));
		prefetch((const void *)(start + FETCHED_AHEAD + CACHE_LINE));
	} else if (record->size <= FETCHED_AHEAD) {
		for (size_t at = 0; at < record->size; at += CACHE_LINE)
			prefetch((const void *)(start + FETCHED_AHEAD + at));
	} else {
		prefetch((const void *)(start + 4 * (size_t)record->size));
	}
}

static struct error *take_records(struct stream *stream, record_observer *observer)
{
	while (!stream->unpacking) {
		const struct record *record;

		if (unlikely(stream->payload_left))
			take_payload(stream);
		TRY(window__peek(&stream->file, &record));
		if (!record)
			break;
		fetch_ahead(record);
		TRY(deliver(stream, observer, record, stream->offset));
		if (unlikely(record->type >= RECORD_FIRST_USER_TYPE))
			TRY(open_container(stream, record));
		advance(stream, record->size);
	}
	return NULL;
}

/* `perf record -o - >file 2>&1` leaves perf's closing message behind the last record. */
static bool is_text(struct cursor bytes)
{
	while (cursor__left(&bytes)) {
		u8 c = cursor__u8(&bytes);

		if (!isprint(c) && !isspace(c))
			return false;
	}
	return true;
}

static enum stream_status status_at_end(struct stream *stream)
{
	struct cursor rest = window__rest(&stream->file);
	struct cursor unpacked_rest = window__rest(&stream->unpacked);
	bool is_open_ended = stream->unread == UNTIL_END_OF_FILE;

	if (is_open_ended && cursor__left(&rest) >= sizeof(struct record) && is_text(rest))
		return STREAM_ENDED;
	if (cursor__left(&rest) || cursor__left(&unpacked_rest) || stream->payload_left ||
	    (stream->unread && !is_open_ended))
		return STREAM_ENDED_EARLY;
	return STREAM_ENDED;
}

static bool would_block(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 0;
}

/* These two append more bytes to the window, and return as read() does. */
static ssize_t take_from_pipe(struct stream *stream, enum stream_status *status)
{
	struct block *block = window__make_room(&stream->file, stream->scan);
	size_t wanted = MIN(block->capacity - block->size, stream->unread);
	ssize_t got = TEMP_FAILURE_RETRY(read(stream->fd, block->bytes + block->size, wanted));

	if (got > 0 && (size_t)got < wanted && would_block(stream->fd))
		*status = STREAM_PAUSED;
	return got;
}

static ssize_t take_from_file(struct stream *stream)
{
	struct window *window = &stream->file;
	struct cursor rest = window__rest(window);
	u64 position = MIN(stream->offset + cursor__left(&rest), stream->file_size);

	if (!window__has_room(window)) {
		size_t skipped = stream->offset % (size_t)getpagesize();
		void *bytes = mmap(NULL, MAPPED_SIZE, PROT_READ, MAP_PRIVATE, stream->fd,
				   (off_t)(stream->offset - skipped));

		if (bytes == MAP_FAILED)
			return -1;
		if (window->block)
			scan__seal_block(stream->scan, window->block);
		*window = (struct window){ .block = scan__open_mapped_block(stream->scan, bytes,
									    MAPPED_SIZE),
					   .taken = skipped };
		window->block->size = skipped + cursor__left(&rest);
	}
	return (ssize_t)MIN(MIN(MAPPED_SIZE - window->block->size, MAPPED_STEP),
			    MIN(stream->file_size - position, stream->unread));
}

static struct error *step(struct stream *stream, record_observer *observer,
			  enum stream_status *status, u64 *nr_read)
{
	*status = STREAM_FLOWING;
	if (stream->unpacking) {
		TRY(unpack(stream, observer));
		return take_records(stream, observer);
	}

	ssize_t got = stream->file_size ? take_from_file(stream) : take_from_pipe(stream, status);

	if (got < 0)
		return error__system(errno, "reading failed");
	if (got == 0) {
		*status = status_at_end(stream);
		return NULL;
	}
	stream->file.block->size += (size_t)got;
	*nr_read += (u64)got;
	if (stream->unread != UNTIL_END_OF_FILE)
		stream->unread -= (u64)got;
	return take_records(stream, observer);
}

struct error *stream__step(struct stream *stream, record_observer *observer,
			   enum stream_status *status, u64 *nr_read)
{
	struct error *error = step(stream, observer, status, nr_read);

	if (error && stream->unpacking)
		stream->offset = stream->packed_offset;
	return error;
}
