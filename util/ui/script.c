#include "util/ui/script.h"

#include "util/event/formats.h"
#include "util/ui/data-source.h"
#include "util/ui/dump.h"
#include "util/ui/json.h"
#include "util/ui/script-frames.h"

#define FRAME_FIELDS (SCRIPT_IP | SCRIPT_SYM | SCRIPT_SYMOFF | SCRIPT_DSO)

/* Formatted chunks wait in memory until they are written, so only so many are made at once. */
enum {
	CHUNKS_AT_ONCE = 8
};

struct error *script_fields__parse(struct script_fields *fields, const char *text)
{
	/* In the order of the bits. */
	static const char all[] =
		"comm pid tid cpu time period event trace addr data_src weight ip sym symoff dso srcline brstack";
	SCOPED(strlist) known = { 0 }, asked = { 0 };

	strlist__split(&known, all, " ");
	/* perf lets a list be for one type of event, as in "trace:comm". Here it is for all. */
	strlist__split(&asked, strchr(text, ':') ? strchr(text, ':') + 1 : text, ", ");
	vector__for_each(item, &asked) {
		const char *name = *item + (**item == '+' || **item == '-');
		size_t bit = strlist__position(&known, name);

		if (bit == known.count)
			return text__suggest(
				error__remedy(error__usage("there is no field '%s'", name),
					      "They are: %s.", all),
				name, &known);
		*(**item == '+'	  ? &fields->added
		  : **item == '-' ? &fields->removed
				  : &fields->chosen) |= (u32)BIT(bit);
	}
	return NULL;
}

struct shown_event {
	u32 fields;
	struct strbuf name; /* padded, or quoted */
};

struct script {
	const struct script_options *options;
	struct sequence sequence;
	struct frame_texts texts;
	VECTOR(struct shown_event) events;
	VECTOR(struct interned) usual_text; /* by frame: its whole text at its first address */
	struct arena arena;
	bool has_stacks;
	VECTOR(struct formats *) formats; /* by worker */
	size_t widest_source; /* perf pads each data source to the widest one before it */
	size_t first_chunk;
	struct strbuf chunks[CHUNKS_AT_ONCE];
};

static void script__exit(struct script *script)
{
	array__for_each(chunk, script->chunks)
		strbuf__exit(chunk);
	vector__for_each(event, &script->events)
		strbuf__exit(&event->name);
	vector__for_each(formats, &script->formats)
		formats__delete(*formats);
	vector__free(&script->usual_text);
	arena__exit(&script->arena);
	vector__free(&script->events);
	vector__free(&script->formats);
	frame_texts__exit(&script->texts);
	sequence__exit(&script->sequence);
}

static u32 fields_of(const struct script_options *options, const struct perf_event_attr *attr)
{
	bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
	u32 usual = SCRIPT_COMM | SCRIPT_TID | SCRIPT_CPU | SCRIPT_TIME | SCRIPT_EVENT |
		    (is_tracepoint ? SCRIPT_TRACE : SCRIPT_PERIOD) |
		    (!is_tracepoint || (sample_types__have_stacks(attr->sample_type) &&
					!options->hides_stacks)
			     ? FRAME_FIELDS
			     : 0) |
		    (attr->type == PERF_TYPE_RAW ? SCRIPT_ADDR | SCRIPT_DATA_SOURCE | SCRIPT_WEIGHT
						 : 0) |
		    (options->json ? SCRIPT_PID : 0);
	u32 absent = (attr->sample_type & PERF_SAMPLE_CPU ? 0 : SCRIPT_CPU) |
		     (attr->sample_type & PERF_SAMPLE_TIME ? 0 : SCRIPT_TIME) |
		     (attr->sample_type & PERF_SAMPLE_ADDR ? 0 : SCRIPT_ADDR) |
		     (attr->sample_type & PERF_SAMPLE_DATA_SRC ? 0 : SCRIPT_DATA_SOURCE) |
		     (attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE ? 0 : SCRIPT_WEIGHT) |
		     (is_tracepoint ? 0 : SCRIPT_TRACE);

	return ((options->fields.chosen ?: usual) | options->fields.added) &
	       ~options->fields.removed & ~absent;
}

/* In a pipe, more events may be described at any time. */
static void describe_events(struct script *script)
{
	const struct event_table *events = &script->sequence.session->header->events;
	size_t width = 0;

	vector__for_each(event, events)
		width = MAX(width, text__width((*event)->name));
	for (size_t i = script->events.count; i < events->count; i++) {
		struct shown_event *shown = vector__push(
			&script->events, { fields_of(script->options, &events->data[i]->attr) });

		if (script->options->json)
			json__append(&shown->name, json__text(events->data[i]->name));
		else
			text__append_padded(&shown->name, events->data[i]->name, width,
					    ALIGN_RIGHT);
		script->texts.fields |= shown->fields;
	}
}

/* One record on its way to the output. */
struct item {
	struct script *script;
	const struct entry *entry;
	u32 fields;
	struct trailer task;
	const char *comm;
	struct named_stack stack;
	struct strbuf *out;
};

static void print_start(const struct item *item)
{
	struct strbuf *out = item->out;
	u32 ids = item->fields & (SCRIPT_PID | SCRIPT_TID);

	if (item->fields & SCRIPT_COMM) {
		text__append_padded(out, item->comm,
				    item->script->has_stacks &&
						    sample_types__have_stacks(
							    item->entry->event->attr.sample_type) &&
						    (item->fields & SCRIPT_IP)
					    ? 0
					    : 16,
				    ALIGN_RIGHT);
		strbuf__putc(out, ' ');
	}
	if (ids == (SCRIPT_PID | SCRIPT_TID)) {
		strbuf__printf(out, "%7d/%-7d ", item->task.pid, item->task.tid);
	} else if (ids) {
		strbuf__decimal(out, ids == SCRIPT_PID ? item->task.pid : item->task.tid, 7, ' ');
		strbuf__putc(out, ' ');
	}
	if (item->fields & SCRIPT_CPU) {
		strbuf__putc(out, '[');
		strbuf__decimal(out, item->task.cpu, 3, '0');
		strbuf__puts(out, "] ");
	}
	if (item->fields & SCRIPT_TIME) {
		if (item->script->options->nanoseconds)
			strbuf__fixed_point(out, item->task.time_ns, 9, 15);
		else
			strbuf__seconds(out, item->task.time_ns, 12);
		strbuf__puts(out, ": ");
	}
}

static void print_frame(const struct item *item, const struct named_address *at,
			const struct frame_line *line)
{
	struct strbuf *out = item->out;

	if (item->script->options->json) {
		strbuf__puts(out, "{\"ip\": \"0x");
		strbuf__hex(out, at->address, 0);
		strbuf__puts(out, "\", ");
		strbuf__add(out, line->text, line->length);
		strbuf__puts(out, "},");
		return;
	}
	strbuf__hex(out, at->address, 16);
	strbuf__add(out, line->text, line->offset_at);
	if (line->offset_at == line->length)
		return;

	/* Maps start at pages, so the low bits tell whether the frame lies one before its address.
	 */
	const struct names *names = &item->script->sequence.names;
	u64 in_frame = names->frames.data[at->frame].key.offset;

	strbuf__puts(out, "+0x");
	strbuf__hex(out,
		    names__frame(names, at->frame)->offset_in_function +
			    ((at->address - in_frame) & 1),
		    0);
	strbuf__add(out, line->text + line->offset_at + 1, line->length - line->offset_at - 1);
}

static struct frame_lines lines_of(const struct script *script, u32 frame)
{
	const struct named_frame *named = names__frame(&script->sequence.names, frame);

	return (struct frame_lines){ script->texts.lines.data + named->first_site,
				     named->nr_sites };
}

static void print_lines(const struct item *item, const struct named_address *at)
{
	struct frame_lines lines = lines_of(item->script, at->frame);
	bool is_json = item->script->options->json;
	const struct frame *frame = &item->script->sequence.names.frames.data[at->frame].key;

	/* Tools that read perf's format would take a mark for a caller. */
	if (!is_json && frame__is_mark(frame) && frame->load != MARK_MISSED)
		return;
	vector__for_each(line, &lines) {
		if (line->is_hidden)
			continue;
		strbuf__add(item->out, "\t", !is_json);
		print_frame(item, at, line);
		strbuf__add(item->out, "\n", !is_json);
	}
}

/* A frame nearly always has the address that it first had, so nearly all of this is copying. */
static void print_stack(const struct item *item)
{
	const struct script *script = item->script;

	vector__for_each(at, &item->stack) {
		if (at->address == script->sequence.first_addresses.data[at->frame])
			strbuf__add(item->out, script->usual_text.data[at->frame].bytes,
				    script->usual_text.data[at->frame].size);
		else
			print_lines(item, at);
	}
}

static void make_usual_texts(struct script *script)
{
	const u64_vector *addresses = &script->sequence.first_addresses;
	SCOPED(strbuf) text = { 0 };

	for (u32 frame = (u32)script->usual_text.count; frame < addresses->count; frame++) {
		text.count = 0;
		print_lines(&(struct item){ script, .out = &text },
			    &(struct named_address){ addresses->data[frame], frame });
		vector__push(&script->usual_text,
			     { arena__copy(&script->arena, text.data, text.count), text.count });
	}
}

static void print_access(const struct item *item, const struct sample *sample)
{
	bool has_parts = sample->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
	SCOPED(strbuf) source = { 0 };

	if (item->fields & SCRIPT_ADDR)
		strbuf__hex(item->out, sample->address, 16);
	if (item->fields & SCRIPT_DATA_SOURCE) {
		data_source__format(sample->data_source, &source);
		item->script->widest_source = MAX(item->script->widest_source, source.count);
		strbuf__printf(item->out, "%16" PRIx64 " %-*s", sample->data_source,
			       (int)item->script->widest_source, strbuf__str(&source));
	}
	if ((item->fields & SCRIPT_WEIGHT) && has_parts)
		strbuf__printf(item->out, "%16u%16u%16u", (u32)sample->weight,
			       (u16)(sample->weight >> 32), (u16)(sample->weight >> 48));
	else if (item->fields & SCRIPT_WEIGHT)
		strbuf__printf(item->out, "%16" PRIu64, sample->weight);
}

static void print_sample(const struct item *item, const struct sample *sample,
			 struct formats *formats)
{
	const struct script *script = item->script;
	const struct strbuf *name = &script->events.data[sample->event->index].name;
	struct strbuf *out = item->out;

	print_start(item);
	if (item->fields & SCRIPT_PERIOD) {
		strbuf__decimal(out, (s64)sample->period, 10, ' ');
		strbuf__putc(out, ' ');
	}
	if (item->fields & SCRIPT_EVENT) {
		strbuf__add(out, name->data, name->count);
		strbuf__puts(out, ": ");
	}
	if (item->fields & SCRIPT_TRACE)
		formats__print(formats, sample, out);
	if (item->fields & (SCRIPT_ADDR | SCRIPT_DATA_SOURCE | SCRIPT_WEIGHT))
		print_access(item, sample);
	if ((item->fields & SCRIPT_IP) && script->has_stacks &&
	    sample_types__have_stacks(item->entry->event->attr.sample_type)) {
		strbuf__putc(out, '\n');
		print_stack(item);
	} else if (item->fields & SCRIPT_IP) {
		strbuf__putc(out, ' ');
		print_frame(item, item->stack.data,
			    &script->texts.own.data[item->stack.data->frame]);
	}
	for (size_t i = 0; (item->fields & SCRIPT_BRANCHES) && i < sample->nr_branches; i++) {
		const struct branch *branch = &sample->branches[i];

		strbuf__printf(out, " 0x%" PRIx64 "/0x%" PRIx64 "/%c/-/-/%u ", branch->from,
			       branch->to,
			       branch->flags & BRANCH_PREDICTED	     ? 'P'
			       : branch->flags & BRANCH_MISPREDICTED ? 'M'
								     : '-',
			       branch__cycles(branch));
	}
	strbuf__putc(out, '\n');
}

static void add_json_number(const struct item *item, u32 field, const char *key, s64 value)
{
	if (!(item->fields & field))
		return;
	strbuf__puts(item->out, key);
	strbuf__decimal(item->out, value, 0, ' ');
}

static void add_json_text(const struct item *item, const char *key, const char *text)
{
	strbuf__puts(item->out, key);
	json__append_printable(item->out, text);
}

static void start_json(const struct item *item, const char *type)
{
	add_json_text(item, "{\"type\": ", type);
	if (item->fields & SCRIPT_COMM)
		add_json_text(item, ", \"comm\": ", item->comm);
	add_json_number(item, SCRIPT_PID, ", \"pid\": ", item->task.pid);
	add_json_number(item, SCRIPT_TID, ", \"tid\": ", item->task.tid);
	add_json_number(item, SCRIPT_CPU, ", \"cpu\": ", item->task.cpu);
	add_json_number(item, SCRIPT_TIME, ", \"time_ns\": ", (s64)item->task.time_ns);
}

static void add_json_access(const struct item *item, const struct sample *sample)
{
	bool has_parts = sample->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
	SCOPED(strbuf) source = { 0 };

	if (item->fields & SCRIPT_ADDR)
		strbuf__printf(item->out, ", \"addr\": \"0x%" PRIx64 "\"", sample->address);
	if (item->fields & SCRIPT_DATA_SOURCE) {
		data_source__format(sample->data_source, &source);
		add_json_text(item, ", \"data_src\": ", strbuf__str(&source) + strlen("|"));
	}
	add_json_number(item, SCRIPT_WEIGHT,
			", \"weight\": ", has_parts ? (u32)sample->weight : (s64)sample->weight);
}

static void add_json_branches(const struct sample *sample, struct strbuf *out)
{
	strbuf__puts(out, ", \"brstack\": [");
	for (size_t i = 0; i < sample->nr_branches; i++) {
		const struct branch *branch = &sample->branches[i];

		strbuf__printf(out,
			       "%s{\"from\": \"0x%" PRIx64 "\", \"to\": \"0x%" PRIx64
			       "\", \"mispredicted\": %s, \"cycles\": %u}",
			       i ? "," : "", branch->from, branch->to,
			       branch->flags & BRANCH_MISPREDICTED ? "true" : "false",
			       branch__cycles(branch));
	}
	strbuf__putc(out, ']');
}

static void print_json_sample(const struct item *item, const struct sample *sample,
			      struct formats *formats)
{
	const struct strbuf *name = &item->script->events.data[sample->event->index].name;
	struct strbuf *out = item->out;
	SCOPED(strbuf) payload = { 0 };

	start_json(item, "sample");
	add_json_number(item, SCRIPT_PERIOD, ", \"period\": ", (s64)sample->period);
	if (item->fields & SCRIPT_EVENT) {
		strbuf__puts(out, ", \"event\": ");
		strbuf__add(out, name->data, name->count);
	}
	if (item->fields & SCRIPT_TRACE) {
		formats__print(formats, sample, &payload);
		add_json_text(item, ", \"trace\": ", strbuf__str(&payload));
	}
	add_json_access(item, sample);
	if (item->fields & SCRIPT_BRANCHES)
		add_json_branches(sample, out);
	if (item->fields & FRAME_FIELDS) {
		strbuf__puts(out, ", \"stack\": [");
		print_stack(item);
		out->count -= *vector__last(out) == ',';
		strbuf__putc(out, ']');
	}
	strbuf__puts(out, "}\n");
}

static void print_side_band(const struct item *item)
{
	SCOPED(strbuf) text = { 0 };

	dump__side_band(item->entry->event, item->entry->record, &text);
	if (item->script->options->json) {
		start_json(item, record__type_name(item->entry->record->type));
		add_json_text(item, ", \"text\": ", strbuf__str(&text));
		strbuf__puts(item->out, "}\n");
	} else {
		print_start(item);
		strbuf__printf(item->out, "%s\n", strbuf__str(&text));
	}
}

static bool shows_record(const struct script_options *options, u32 type)
{
	switch (type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return options->tasks;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return options->maps;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return options->switches;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return options->losses;
	default:
		return type == PERF_RECORD_SAMPLE;
	}
}

static bool wants_stack(const struct script *script, struct named_stack stack)
{
	const struct filter *filter = &script->options->filter;
	const struct names *names = &script->sequence.names;

	if (!stack.count)
		return true;
	if ((filter->objects.count || filter->symbols.count) &&
	    !filter__wants_function(
		    filter,
		    names__function_at(names, names__frame(names, stack.data->frame)->own_site)))
		return false;
	for (size_t i = 0; filter->focus.is_set && i < stack.count; i++) {
		struct frame_lines lines = lines_of(script, stack.data[i].frame);

		vector__for_each(line, &lines)
			if (line->is_in_focus)
				return true;
	}
	return !filter->focus.is_set;
}

static void print_entry(struct script *script, size_t index, size_t worker, struct strbuf *out)
{
	const struct session *session = script->sequence.session;
	const struct filter *filter = &script->options->filter;
	const struct entry *entry = &script->sequence.entries.data[index];
	struct item item = { script, entry, script->events.data[entry->counted->index].fields,
			     .stack = sequence__stack(&script->sequence, index), .out = out };
	bool is_sample = entry->record->type == PERF_RECORD_SAMPLE;
	struct comm_buffer buffer;
	struct sample sample;

	if (!shows_record(script->options, entry->record->type))
		return;
	if (is_sample)
		entry__decode(entry, &sample);
	item.task = is_sample ? (struct trailer){ sample.time_ns, 0, sample.pid, sample.tid,
						  sample.cpu }
			      : trailer__decode(entry->event, entry->record);

	struct task_view view =
		machine__view(session->machine, item.task.pid, item.task.tid, entry->when);

	item.comm = machine__comm_then(session->machine, task_view__comm(&view, item.task.tid),
				       &buffer);
	if (!filter__covers(filter, item.task.time_ns, item.task.cpu) ||
	    !filter__wants_task(filter, item.task.pid, item.task.tid, item.comm) ||
	    !wants_stack(script, item.stack))
		return;
	if ((item.fields & SCRIPT_TRACE) && !script->formats.data[worker])
		script->formats.data[worker] = formats__new(session->header);
	if (!is_sample)
		print_side_band(&item);
	else
		(script->options->json ? print_json_sample : print_sample)(
			&item, &sample, script->formats.data[worker]);
}

static void print_chunk(void *context, size_t task, size_t worker)
{
	struct script *script = context;
	size_t first = (script->first_chunk + task) * SEQUENCE_CHUNK;

	for (size_t i = first; i < MIN(first + SEQUENCE_CHUNK, script->sequence.entries.count);
	     i++) {
		entries__prefetch(&script->sequence.entries, i);
		print_entry(script, i, worker, &script->chunks[task]);
	}
}

static void print_batch(struct script *script)
{
	size_t nr_chunks = sequence__nr_chunks(&script->sequence);

	describe_events(script);
	frame_texts__update(&script->texts, &script->sequence.names);
	make_usual_texts(script);

	size_t at_once = script->texts.fields & SCRIPT_DATA_SOURCE ? 1 : CHUNKS_AT_ONCE;

	for (script->first_chunk = 0; script->first_chunk < nr_chunks && !ferror(stdout);
	     script->first_chunk += at_once) {
		pool__run(script->sequence.session->pool,
			  MIN(nr_chunks - script->first_chunk, at_once), print_chunk, script);
		array__for_each(chunk, script->chunks)
			strbuf__flush(chunk, stdout);
	}
	fflush(stdout);
}

struct error *script__print(struct session *session, const struct script_options *options)
{
	const struct filter *filter = &options->filter;
	SCOPED(script)
	script = { options, { session }, { options }, .has_stacks = !options->hides_stacks };
	bool filters_frames =
		filter->objects.count || filter->symbols.count || filter->focus.is_set;

	describe_events(&script);

	u32 fields = script.texts.fields;

	if (options->fields.chosen && (fields & (FRAME_FIELDS | SCRIPT_SRCLINE)) &&
	    !(fields & SCRIPT_IP) && !options->json)
		return error__remedy(error__usage("sym, dso and srcline are about an address"),
				     "Add the field ip.");
	script.sequence.options = (struct sequence_options){
		.frames = !(fields & FRAME_FIELDS) && !filters_frames ? NO_FRAMES
			  : options->hides_stacks		      ? OWN_FRAMES
								      : WHOLE_STACKS,
		.max_frames = options->max_frames,
		.details = (fields & SCRIPT_SRCLINE ? DETAIL_LINES : 0) |
			   (options->inlines && (fields & FRAME_FIELDS) && !options->hides_stacks &&
					    sample_types__have_stacks(event_table__sample_types(
						    &session->header->events))
				    ? DETAIL_INLINES
				    : 0),
	};
	vector__resize(&script.formats, pool__size(session->pool));
	while (!ferror(stdout) && sequence__next(&script.sequence))
		print_batch(&script);
	return NULL;
}
