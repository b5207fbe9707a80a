#include "util/pipeline/archive.h"

#include "util/data/command-line.h"
#include "util/data/writer.h"
#include "util/hist/annotation.h"
#include "util/record/addresses.h"
#include "util/symbol/resolve.h"
#include "util/unwind/unwound.h"

#define ALL_DETAILS (DETAIL_LINES | DETAIL_INLINES)

struct archive {
	struct session *session;
	const struct archive_options *options;
	/* It owns its events, command line, names and build ids, and borrows the rest. */
	struct header header;
	struct walker walker;
	struct sampled_addresses addresses;
	struct annotator annotator;
	struct error *error; /* the first error in disassembling */
};

static void release_header(struct header *header)
{
	vector__for_each(event, &header->events)
		free(*event);
	vector__free(&header->events);
	strlist__exit(&header->command_line);
	strbuf__exit(&header->names);
	header__forget_build_ids(header);
}

static void archive__exit(struct archive *archive)
{
	release_header(&archive->header);
	walker__exit(&archive->walker);
	sampled_addresses__exit(&archive->addresses);
	annotator__exit(&archive->annotator);
}

/* Copied stacks are unwound now: elsewhere, there is nothing to unwind them with. */
static void add_sample(struct archive *archive, const struct entry *entry, struct strbuf *out)
{
	struct sample sample;

	sample__decode(&sample, entry->event, entry->record);

	struct task_view task =
		machine__view(archive->session->machine, sample.pid, sample.tid, entry->when);
	struct stack_outline outline = sampled_addresses__add_sample(
		&archive->addresses, &archive->walker, &task, &sample);

	archive->addresses.frames.data[outline.leaf].value = true;
	sample__write_unwound(&sample, &archive->walker, outline.state, out);
}

static struct error *copy_records(struct archive *archive, struct writer *writer)
{
	for (struct batch *batch; (batch = session__next(archive->session));) {
		const entry_vector *ordered = batch__in_order(batch);

		vector__for_each(entry, ordered) {
			if (entry->record->type == PERF_RECORD_COMM &&
			    !archive->options->keeps_arguments &&
			    comm_record__decode(entry->record).arguments)
				continue;
			if (entry->record->type != PERF_RECORD_SAMPLE)
				strbuf__add(writer__records(writer), entry->record,
					    entry->record->size);
			else if (!entry__is_repeat(entry, ordered))
				add_sample(archive, entry, writer__records(writer));
			TRY(writer__flush_if_full(writer));
		}
		TRY(writer__end_round(writer));
	}
	return NULL;
}

/* What annotating an object's sampled functions takes. */
struct annotation_needs {
	struct strbuf code, labels;
	MAP(u64, bool) labelled;
	place_vector places;
};

static void annotation_needs__exit(struct annotation_needs *needs)
{
	strbuf__exit(&needs->code);
	strbuf__exit(&needs->labels);
	map__free(&needs->labelled);
	vector__free(&needs->places);
}

static void add_label(struct annotation_needs *needs, struct object *object, u64 address)
{
	SCOPED(strbuf) label = { 0 };
	bool *is_labelled = map__at(&needs->labelled, address);

	if (!*is_labelled && object__label(object, address, &label))
		stored__add_label(&needs->labels, address, strbuf__str(&label));
	*is_labelled = true;
}

static struct error *add_function(struct archive *archive, struct object *object,
				  const struct place *place, struct annotation_needs *needs)
{
	struct routine routine = { .object = object, .start = place->start, .end = place->end };
	SCOPED(annotation) annotation = { 0 };

	TRY(annotator__disassemble(&archive->annotator, &routine, &annotation));
	if (annotation.instructions.count)
		stored__add_code(&needs->code, place->start, &annotation.code);
	vector__for_each(instruction, &annotation.instructions) {
		vector__push(&needs->places,
			     { .offset = instruction->start + place->offset - place->address });
		if (instruction->goes_to == NO_ID && (instruction->target || instruction->data))
			add_label(needs, object, instruction->target ?: instruction->data);
	}
	return NULL;
}

static void add_chunk(struct strbuf *names, enum stored_tag tag, const struct strbuf *contents)
{
	size_t start = stored__begin_chunk(names, tag);

	strbuf__add(names, contents->data, contents->count);
	stored__end(names, start);
}

static void store_details(void *context, struct object *object, const place_vector *places,
			  struct strbuf *names)
{
	struct archive *archive = context;
	SCOPED(annotation_needs) needs = { 0 };
	const struct place *last_added = NULL;
	size_t nr_distinct = 0;

	if (object__is_generated(object)) /* its names carry its code and lines */
		return;
	vector__for_each(place, places) {
		vector__push(&needs.places, { .offset = place->offset });
		if (archive->error || !archive->addresses.frames.data[place->tag].value ||
		    place->start == place->end || (last_added && last_added->start == place->start))
			continue;
		archive->error = add_function(archive, object, place, &needs);
		last_added = place;
	}
	vector__sort_by(&needs.places, offset);
	vector__for_each(place, &needs.places)
		if (!nr_distinct || needs.places.data[nr_distinct - 1].offset != place->offset)
			needs.places.data[nr_distinct++] = *place;
	needs.places.count = nr_distinct;
	object__resolve(object, &needs.places, ALL_DETAILS);
	stored__add_details(names, &needs.places);
	add_chunk(names, STORED_CODE, &needs.code);
	add_chunk(names, STORED_LABELS, &needs.labels);
}

static void copy_command_line(const struct archive *archive, struct strlist *copy)
{
	const struct session *session = archive->session;
	const struct strlist *words = &session->header->command_line;

	if (archive->options->keeps_arguments) {
		vector__for_each(word, words)
			strlist__add(copy, *word);
	} else if (words->count) {
		strlist__add(copy, lbasename(words->data[0]));
		strlist__add(copy, "--");
		command_line__add_names(words, &session->machine->comms, copy);
	}
}

/* Derives the archive's header from the recording's, which reading a pipe's records may change. */
static void derive_header(struct archive *archive)
{
	const struct header *original = archive->session->header;
	struct header header = *original;

	header.events = (struct event_table){ 0 };
	header.command_line = (struct strlist){ 0 };
	header.names = (struct strbuf){ 0 };
	header.build_ids = (typeof(header.build_ids)){ 0 };
	header.compression = archive->header.compression; /* the writer sets it */
	vector__for_each(event, &original->events) {
		struct event *copy = xmemdup(*event, sizeof(*copy), sizeof(*copy));

		attr__describe_as_unwound(&copy->attr);
		vector__push(&header.events, copy);
	}
	copy_command_line(archive, &header.command_line);
	release_header(&archive->header);
	archive->header = header;
}

struct error *archive__write(struct session *session, const struct archive_options *options,
			     struct output *output)
{
	SCOPED(archive)
	archive = {
		.session = session,
		.options = options,
		.addresses.choice = SHOW_ALL,
	};
	struct header *header = &archive.header;

	walker__init(&archive.walker, session->arch, session->cfi);
	derive_header(&archive);

	AUTO(writer) *writer = writer__new(output, header, header__has(header, FEATURE_COMPRESSED));

	TRY(writer__begin(writer));
	TRY(copy_records(&archive, writer));
	derive_header(&archive);
	sampled_addresses__store_names(&archive.addresses,
				       &(struct naming_options){ .objects = session->objects,
								 .pool = session->pool,
								 .add_extra = store_details,
								 .context = &archive },
				       header, NULL);
	TRY(archive.error);
	return writer__finish(writer);
}
