/*
 * pprof's format, gzipped. Protocol buffers that are put end to end read as one, so each part is
 * encoded by itself as it is made.
 */
#include "util/export/export.h"

#include <libdeflate.h>
#include <pprof.pb-c.h>

enum {
	GZIP_LEVEL = 3
};

struct function_in_file {
	u32 function, file;
};

struct encoder {
	struct export *export;
	struct strbuf bytes;
	struct interner strings;
	struct interner locations; /* lists of sites: the inlined ones, then the real function's */
	u32_vector location_of_site; /* for lists of one site: the id + 1 */
	MAP(const struct object *, bool) mappings;
	MAP(struct function_in_file, bool) functions;
	u64_vector location_ids;
	VECTOR(s64) values;
	u32_vector column_of_table; /* among the values */
};

static void encoder__exit(struct encoder *encoder)
{
	strbuf__exit(&encoder->bytes);
	interner__exit(&encoder->strings);
	interner__exit(&encoder->locations);
	vector__free(&encoder->location_of_site);
	map__free(&encoder->mappings);
	map__free(&encoder->functions);
	vector__free(&encoder->location_ids);
	vector__free(&encoder->values);
	vector__free(&encoder->column_of_table);
}

/* The format's strings are UTF-8, and strict readers refuse a file with any that is not. */
static s64 untrusted_string(struct encoder *encoder, const char *text)
{
	AUTO_FREE char *printable = text__printable(text);

	return interner__add_str(&encoder->strings, printable);
}

static s64 string(struct encoder *encoder, const char *text)
{
	return interner__add_str(&encoder->strings, text ?: "");
}

static void add_part(struct encoder *encoder, const Pprof__Profile *part)
{
	pprof__profile__pack(
		part, (u8 *)vector__extend(&encoder->bytes, pprof__profile__get_packed_size(part)));
}

/* Adds a profile that has nothing but one message in one of its lists. */
#define ADD_ONE(encoder, list, message)                      \
	do {                                                 \
		Pprof__Profile part_ = PPROF__PROFILE__INIT; \
		typeof(message) one_ = (message);            \
		part_.n_##list = 1;                          \
		part_.list = &one_;                          \
		add_part(encoder, &part_);                   \
	} while (0)

static u64 location_of(struct encoder *encoder, const u32 *sites, size_t count)
{
	u32 *known = &encoder->location_of_site.data[*sites];

	if (count > 1)
		return interner__add(&encoder->locations, sites, count * sizeof(*sites)) + 1;
	return *known = *known ?: interner__add(&encoder->locations, sites, sizeof(*sites)) + 1;
}

static void add_values(struct encoder *encoder, const struct ordered_trace *trace)
{
	if (!export__hists(encoder->export, trace->table)->info->heap.view)
		encoder->values.data[0] += (s64)trace->weight.samples;
	encoder->values.data[encoder->column_of_table.data[trace->table]] +=
		(s64)trace->weight.period;
}

/* With the values that were added since the last one. */
static void add_sample(struct encoder *encoder, const struct ordered_trace *trace)
{
	const struct export *export = encoder->export;
	const struct exported_thread *thread = &export->threads.data[trace->thread];
	Pprof__Label name = PPROF__LABEL__INIT, pid = name, tid = name,
		     *labels[] = { &name, &pid, &tid };
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	encoder->location_ids.count = 0;
	for (size_t first = 0, i = 0; i < trace->path.count; i++) {
		if (names__function_at(export->names, trace->path.data[i])->is_inlined &&
		    i + 1 < trace->path.count)
			continue;
		vector__push(&encoder->location_ids,
			     location_of(encoder, trace->path.data + first, i + 1 - first));
		first = i + 1;
	}
	name.key = string(encoder, "thread");
	name.text = string(encoder, thread->comm);
	pid.key = string(encoder, "pid");
	pid.number = thread->pid;
	tid.key = string(encoder, "tid");
	tid.number = thread->tid;

	sample.n_location_ids = encoder->location_ids.count;
	sample.location_ids = encoder->location_ids.data;
	sample.n_values = encoder->values.count;
	sample.values = encoder->values.data;
	sample.n_labels = COUNT_OF(labels);
	sample.labels = labels;
	ADD_ONE(encoder, samples, &sample);
	memset(encoder->values.data, 0, encoder->values.count * sizeof(*encoder->values.data));
}

/* The tables' traces of one thread and path are neighbours, and share a sample. */
static void add_samples(struct encoder *encoder)
{
	const struct export *export = encoder->export;

	vector__for_each(trace, &export->traces) {
		add_values(encoder, trace);
		if (trace == vector__last(&export->traces) || trace[1].thread != trace->thread ||
		    trace[1].path.data != trace->path.data)
			add_sample(encoder, trace);
	}
}

static void add_location(struct encoder *encoder, u32 id)
{
	const struct names *names = encoder->export->names;
	struct id_list sites = interner__ids(&encoder->locations, id);
	const struct function *real = names__function_at(names, sites.data[sites.count - 1]);
	AUTO_FREE Pprof__Line *lines = NEW_ARRAY(Pprof__Line, sites.count);
	AUTO_FREE Pprof__Line **list = NEW_ARRAY(Pprof__Line *, sites.count);
	Pprof__Location location = PPROF__LOCATION__INIT;

	for (size_t i = 0; i < sites.count; i++) {
		const struct site *site = names__site(names, sites.data[i]);

		pprof__line__init(list[i] = &lines[i]);
		lines[i].function_id =
			map__intern(&encoder->functions,
				    { .function = site->function, .file = site->file }) +
			1;
		lines[i].line = site->file == NO_ID ? 0 : (s64)site->line;
	}
	location.id = id + 1;
	location.mapping_id = map__intern(&encoder->mappings, real->object) + 1;
	location.address = real->start;
	location.n_lines = sites.count;
	location.lines = list;
	ADD_ONE(encoder, locations, &location);
}

static void add_function(struct encoder *encoder, u32 id)
{
	const struct names *names = encoder->export->names;
	const struct function *own =
		names__function(names, encoder->functions.data[id].key.function);
	u32 file = encoder->functions.data[id].key.file;
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.id = id + 1;
	function.name = string(encoder, own->name);
	/* pprof would take a script's "<module>" for a template's arguments, and drop it. */
	if (!own->definition.file)
		function.system_name = untrusted_string(encoder, own->symbol ?: own->name);
	function.start_line = own->definition.number;
	function.filename =
		untrusted_string(encoder, file == NO_ID ? "" : interner__str(&names->files, file));
	ADD_ONE(encoder, functions, &function);
}

static void add_mapping(struct encoder *encoder, u32 id)
{
	const struct object *object = encoder->mappings.data[id].key;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	mapping.id = id + 1;
	mapping.limit = UINT64_MAX; /* addresses are the object's own */
	mapping.path = untrusted_string(encoder, object->path);
	mapping.build_id = string(encoder, build_id__text(&object->build_id).hex);
	mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers =
		mapping.has_inline_frames = true;
	ADD_ONE(encoder, mappings, &mapping);
}

static Pprof__ValueType value_type(struct encoder *encoder, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = string(encoder, name);
	type.unit = string(encoder, unit);
	return type;
}

static Pprof__ValueType type_of(struct encoder *encoder, const struct hists *hists)
{
	enum heap_view view = hists->info->heap.view;
	bool is_held = view == HEAP_LIVE || view == HEAP_PEAK;

	if (hists__count_bytes(hists))
		return value_type(encoder, is_held ? "inuse_space" : "alloc_space", "bytes");
	if (view)
		return value_type(encoder, is_held ? "inuse_objects" : "alloc_objects", "count");
	return value_type(encoder, hists->info->name,
			  hists__count_time(hists) ? "nanoseconds" : "count");
}

/* Those who read a heap profile expect its four types, and no others. */
static void add_sample_types(struct encoder *encoder)
{
	const struct export *export = encoder->export;
	bool is_only_heap = export->heap;
	Pprof__ValueType type;

	vector__for_each(hists, &export->set->tables)
		is_only_heap &= hists->info->heap.view || !hists->traces.count;
	if (!is_only_heap) {
		type = value_type(encoder, "samples", "count");
		ADD_ONE(encoder, sample_types, &type);
		vector__push(&encoder->values, 0);
	}
	vector__for_each(hists, &export->set->tables) {
		vector__push(&encoder->column_of_table, (u32)encoder->values.count);
		if (is_only_heap && !hists->info->heap.view)
			continue;
		type = type_of(encoder, hists);
		ADD_ONE(encoder, sample_types, &type);
		vector__push(&encoder->values, 0);
	}
}

static void add_description(struct encoder *encoder)
{
	const struct export *export = encoder->export;
	const struct hists *main_event = export__hists(export, export->table);
	Pprof__ValueType type = type_of(encoder, main_event);
	Pprof__Profile profile = PPROF__PROFILE__INIT;

	add_sample_types(encoder);
	profile.period_type = &type;
	profile.period = (s64)(main_event->all.period / MAX(main_event->all.samples, 1));
	profile.default_sample_type = type.type;
	if (main_event->info->heap.view) {
		type = value_type(encoder, "space", "bytes");
		profile.period = (s64) export->heap->interval;
	}
	profile.time_ns = (s64)export__wall_ns(export, export->start_ns);
	profile.duration_ns = (s64)(export->end_ns - export->start_ns);
	add_part(encoder, &profile);
}

static void add_strings(struct encoder *encoder)
{
	vector__for_each(text, &encoder->strings.items) {
		Pprof__Profile part = PPROF__PROFILE__INIT;

		part.n_strings = 1;
		part.strings =
			&(ProtobufCBinaryData){ .len = text->size, .data = (u8 *)text->bytes };
		add_part(encoder, &part);
	}
}

/* pprof takes the first mapping for the program: that in which the heaviest stack starts. */
static void put_program_first(struct encoder *encoder)
{
	const struct export *export = encoder->export;
	const struct ordered_trace *heaviest = export->traces.data;

	vector__for_each(trace, &export->traces)
		if (trace->weight.samples > heaviest->weight.samples)
			heaviest = trace;
	if (heaviest)
		map__entry(&encoder->mappings,
			   names__function_at(export->names, path__from_outside(heaviest->path, 0))
				   ->object);
}

static void compress(const struct strbuf *bytes, struct strbuf *out)
{
	struct libdeflate_compressor *gzip = libdeflate_alloc_compressor(GZIP_LEVEL);

	if (!gzip)
		xmalloc_failed(0);

	size_t room = libdeflate_gzip_compress_bound(gzip, bytes->count);
	char *end = vector__spare(out, room);

	out->count += libdeflate_gzip_compress(gzip, bytes->data, bytes->count, end, room);
	libdeflate_free_compressor(gzip);
}

/* The header's times are missing from a pipe or an unfinished file, and take no filter into
 * account. */
static void read_with_times(struct export *export, struct analysis *analysis)
{
	const struct filter *filter = analysis->options->hists.paths.filter;
	u64 first_ns = UINT64_MAX;

	for (const struct batch *batch; (batch = session__next(analysis->session));) {
		analysis__add(analysis, batch);
		vector__for_each(entry, &batch->samples) {
			if (!entry->event->time_offset || !entry->event->trailer_size ||
			    !time_ranges__cover(&filter->times, entry->when))
				continue;
			first_ns = MIN(first_ns, entry->when);
			export->end_ns = MAX(export->end_ns, entry->when);
		}
	}
	export->start_ns = MIN(first_ns, export->end_ns);
	analysis__name(analysis);
}

static void write_pprof(struct export *export)
{
	SCOPED(encoder) encoder = { .export = export };

	string(&encoder, ""); /* the format wants it first */
	vector__resize(&encoder.location_of_site, export->names->sites.count);
	add_description(&encoder);
	put_program_first(&encoder);
	add_samples(&encoder);
	for (u32 id = 0; id < encoder.locations.items.count; id++)
		add_location(&encoder, id);
	for (u32 id = 0; id < encoder.functions.count; id++)
		add_function(&encoder, id);
	for (u32 id = 0; id < encoder.mappings.count; id++)
		add_mapping(&encoder, id);
	add_strings(&encoder);
	compress(&encoder.bytes, &export->out);
}

/* The chosen view stands in for the usual one of its kind. */
static void choose_usual_types(struct heap_tables *tables)
{
	enum heap_view chosen = tables->chosen.view;
	const enum heap_view views[] = { chosen == HEAP_TEMPORARY ? chosen : HEAP_ALLOCATED,
					 chosen == HEAP_PEAK ? chosen : HEAP_LIVE };

	tables->count = 0;
	array__for_each(view, views) {
		heap_tables__add(tables, (struct heap_table){ .view = *view, .unit = HEAP_COUNT });
		heap_tables__add(tables, (struct heap_table){ .view = *view, .unit = HEAP_BYTES });
	}
}

const struct export_format format_pprof = { .name = "pprof",
					    .usual_path = "profile.pb.gz",
					    .needs_lines = true,
					    .is_binary = true,
					    .choose_heap_tables = choose_usual_types,
					    .read = read_with_times,
					    .write = write_pprof };
