#include "util/data/writer.h"

#include "util/data/records.h"

#include <zstd.h>

#define FLUSH_SIZE (512 * KIB)

enum {
	ZSTD_ALGORITHM = 1,
	/* perf gives a compressed record this much room to unpack in. */
	MAX_EXPANDED_SIZE = 2 * FLUSH_SIZE,
	MAX_RECORD_BODY = MAX_RECORD_SIZE - 2 * sizeof(struct record) + 1,
	/* This fits into a record even if it does not shrink at all. */
	PACKED_PER_RECORD = 63 * KIB,
};

struct writer {
	struct output *output;
	struct header *header;
	struct file_header file;
	u64 size;
	struct strbuf records, scratch;
	bool round_has_records;
	ZSTD_CCtx *zstd;
};

struct writer *writer__new(struct output *output, struct header *header, int compression_level)
{
	struct writer *writer = NEW(struct writer);

	writer->output = output;
	writer->header = header;
	if (compression_level) {
		writer->zstd = ZSTD_createCCtx();
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, compression_level);
		header->compression = (typeof(header->compression)){
			.algorithm = ZSTD_ALGORITHM,
			.level = (u32)compression_level,
			.ratio = 1,
			.max_expanded_size = MAX_EXPANDED_SIZE,
		};
		feature_set__add(&header->features, FEATURE_COMPRESSED);
	}
	return writer;
}

void writer__delete(struct writer *writer)
{
	if (!writer)
		return;
	ZSTD_freeCCtx(writer->zstd);
	strbuf__exit(&writer->records);
	strbuf__exit(&writer->scratch);
	free(writer);
}

u64 writer__size(const struct writer *writer)
{
	return writer->size;
}

struct strbuf *writer__records(struct writer *writer)
{
	return &writer->records;
}

static struct error *write_out(struct writer *writer, struct strbuf *bytes)
{
	size_t size = bytes->count;

	bytes->count = 0;
	TRY(output__write(writer->output, bytes->data, size));
	writer->size += size;
	return NULL;
}

/* Appends a table of sections and the payloads, for a buffer that starts at `base` in the file. */
static struct feature_set add_features(const struct header *header, struct strbuf *out, u64 base)
{
	AUTO_VECTOR VECTOR(struct section) table = { 0 };
	SCOPED(strbuf) payloads = { 0 };
	struct feature_set written = { 0 };

	for (unsigned int feature = 0; feature < NR_FEATURE_BITS; feature++) {
		size_t start = payloads.count;

		if (header__has(header, feature) &&
		    header__encode_feature(header, feature, &payloads)) {
			feature_set__add(&written, feature);
			vector__push(&table, { .offset = start, .size = payloads.count - start });
		}
	}
	vector__for_each(section, &table)
		section->offset += base + out->count + table.count * sizeof(*section);
	strbuf__add(out, table.data, table.count * sizeof(*table.data));
	strbuf__add(out, payloads.data, payloads.count);
	return written;
}

static void add_attr(struct strbuf *out, const struct event *event)
{
	struct perf_event_attr attr = event->attr;

	attr.size = WRITTEN_ATTR_SIZE;
	strbuf__add(out, &attr, WRITTEN_ATTR_SIZE);
}

static void add_preamble(struct strbuf *out, const struct header *header)
{
	strbuf__add(out, PREAMBLE_MAGIC, MAGIC_SIZE);

	size_t set_at = out->count;

	strbuf__fill(out, 0, sizeof(struct feature_set));

	struct feature_set written = add_features(header, out, 0);

	memcpy(out->data + set_at, &written, sizeof(written));
	strbuf__fill(out, 0, -out->count % sizeof(u64));
}

static void begin_file(struct writer *writer, struct strbuf *out)
{
	const struct event_table *events = &writer->header->events;
	struct file_header *file = &writer->file;
	struct section ids = { .offset = sizeof(*file) };

	strbuf__fill(out, 0, sizeof(*file));
	vector__for_each(event, events)
		strbuf__add(out, (*event)->ids.data, (*event)->ids.count * sizeof(u64));

	memcpy(file->magic, FILE_MAGIC, MAGIC_SIZE);
	file->size = sizeof(*file);
	file->attr_entry_size = WRITTEN_ATTR_SIZE + sizeof(ids);
	file->attrs = (struct section){ .offset = out->count,
					.size = events->count * file->attr_entry_size };
	vector__for_each(event, events) {
		ids = (struct section){ .offset = ids.offset + ids.size,
					.size = (*event)->ids.count * sizeof(u64) };
		add_attr(out, *event);
		strbuf__add(out, &ids, sizeof(ids));
	}

	add_preamble(out, writer->header);
	file->data.offset = out->count;
	memcpy(out->data, file, sizeof(*file));
}

static void add_feature_record(struct strbuf *out, const struct header *header,
			       unsigned int feature)
{
	size_t start = record__begin(out, RECORD_FEATURE, 0);
	bool is_encoded = true;

	strbuf__add_u64(out, feature);
	if (feature == FEATURE_EVENT_DESC)
		header__encode_event_names(header, 1, out);
	else
		is_encoded = header__encode_feature(header, feature, out);
	if (is_encoded && out->count - start <= MAX_RECORD_BODY) {
		strbuf__fill(out, 0, -out->count % sizeof(u64));
		record__end(out, start);
	} else {
		out->count = start;
	}
}

static void add_tracing_record(struct strbuf *out, const struct strbuf *tracing_data)
{
	size_t start = record__begin(out, RECORD_TRACING_DATA, 0);
	size_t padded_size = roundup(tracing_data->count, sizeof(u64));

	strbuf__add_u64(out, padded_size);
	record__end(out, start);
	strbuf__add(out, tracing_data->data, tracing_data->count);
	strbuf__fill(out, 0, padded_size - tracing_data->count);
}

static struct error *begin_pipe(const struct header *header, struct strbuf *out)
{
	strbuf__add(out, FILE_MAGIC, MAGIC_SIZE);
	strbuf__add_u64(out, PIPE_HEADER_SIZE);
	vector__for_each(event, &header->events) {
		size_t start = record__begin(out, RECORD_ATTR, 0);

		add_attr(out, *event);
		strbuf__add(out, (*event)->ids.data, (*event)->ids.count * sizeof(u64));
		if (out->count - start > MAX_RECORD_SIZE)
			return error__remedy(
				error__new(
					"the pipe format cannot describe %zu descriptors of one event",
					(*event)->ids.count),
				"Record to a file, or use -a.");
		record__end(out, start);
	}
	/* perf 6.1 aborts on a piped feature that it does not know, so prof's own is left out. */
	for (unsigned int feature = FEATURE_HOSTNAME; feature <= FEATURE_CLOCK_DATA; feature++)
		if (header__has(header, feature))
			add_feature_record(out, header, feature);
	if (header__has(header, FEATURE_TRACING_DATA))
		add_tracing_record(out, &header->tracing_data);
	return NULL;
}

struct error *writer__begin(struct writer *writer)
{
	if (writer->output->is_stream)
		TRY(begin_pipe(writer->header, &writer->scratch));
	else
		begin_file(writer, &writer->scratch);
	return write_out(writer, &writer->scratch);
}

/* perf gives up at a record from which it can unpack nothing, so each ends with a whole block. */
static struct error *compress_frame(struct writer *writer, const char *bytes, size_t size)
{
	struct strbuf *out = &writer->scratch;

	ZSTD_CCtx_setPledgedSrcSize(writer->zstd, size);
	for (size_t at = 0; at < size; at += PACKED_PER_RECORD) {
		size_t start = record__begin(out, RECORD_COMPRESSED, 0);
		ZSTD_inBuffer plain = { .src = bytes + at,
					.size = MIN(size - at, PACKED_PER_RECORD) };
		ZSTD_outBuffer packed = { .dst = vector__spare(out, MAX_RECORD_BODY),
					  .size = MAX_RECORD_BODY };
		size_t left =
			ZSTD_compressStream2(writer->zstd, &packed, &plain,
					     at + plain.size < size ? ZSTD_e_flush : ZSTD_e_end);

		if (left)
			return error__new("cannot compress the records: %s",
					  ZSTD_getErrorName(left));
		out->count += packed.pos;
		record__end(out, start);
	}
	return NULL;
}

static struct error *flush(struct writer *writer)
{
	struct strbuf *records = &writer->records;

	writer->round_has_records |= records->count > 0;
	if (!writer->zstd)
		return write_out(writer, records);
	for (size_t at = 0; at < records->count; at += FLUSH_SIZE)
		TRY(compress_frame(writer, records->data + at,
				   MIN(records->count - at, FLUSH_SIZE)));
	records->count = 0;
	return write_out(writer, &writer->scratch);
}

struct error *writer__flush_if_full(struct writer *writer)
{
	return writer->records.count >= FLUSH_SIZE ? flush(writer) : NULL;
}

struct error *writer__end_round(struct writer *writer)
{
	struct strbuf *records = &writer->records;

	if (!records->count && !writer->round_has_records)
		return NULL;
	if (writer->zstd)
		TRY(flush(writer));
	writer->round_has_records = false;
	record__end(records, record__begin(records, RECORD_FINISHED_ROUND, 0));
	return write_out(writer, records);
}

struct error *writer__finish(struct writer *writer)
{
	struct file_header *file = &writer->file;

	/* Even an empty recording gets a record: a data size of 0 marks an unfinished file. */
	writer->round_has_records |= writer->size == file->data.offset;
	TRY(writer__end_round(writer));
	if (writer->output->is_stream)
		return NULL;
	file->data.size = writer->size - file->data.offset;
	file->features = add_features(writer->header, &writer->scratch, writer->size);

	struct error *error = write_out(writer, &writer->scratch);

	/* The file stays unfinished, and a part of the features would be taken for records. */
	if (error && ftruncate(writer->output->fd, (off_t)writer->size) != 0)
		error = error__remedy(error, "It can be read, up to some damage at its end.");
	TRY(error);
	lseek(writer->output->fd, 0, SEEK_SET);
	return output__write(writer->output, file, sizeof(*file));
}
