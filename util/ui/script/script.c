/* Picks the records to show, and has all cores format them, a few chunks at a time. */
#include "util/ui/script/script.h"

#include "util/base/json.h"
#include "util/data/heap.h"
#include "util/data/syscall.h"
#include "util/hist/wait-parts.h"
#include "util/ui/script/item.h"

/* Formatted text waits in memory until it is written, so only so many pieces are made at once. */
enum {
	PIECES_AT_ONCE = 8,
	/* A line without a stack is short, so a piece can hold more chunks of them. */
	FLAT_PIECE_CHUNKS = 8,
	STACKS_AHEAD = 3,
};

/* Consecutive entries as text. Pieces that are written to at once must not share a cache line. */
struct piece {
	_Alignas(CACHE_LINE) struct strbuf text;
	struct printed_stack previous_stack;
};

struct script {
	const struct script_options *options;
	struct sequence sequence;
	struct frame_texts texts;
	VECTOR(struct shown_event) events;
	VECTOR(struct payload_texts) payloads; /* by worker */
	size_t first_entry, piece_size;	       /* of the pieces that are being made */

	/* Lines depend on these, so pieces are made serially while they can change. */
	size_t widest_source;
	u64 origin_ns; /* of relative times; 0 until there is one */

	struct piece pieces[PIECES_AT_ONCE];
};

static void script__exit(struct script *script)
{
	array__for_each(piece, script->pieces) {
		strbuf__exit(&piece->text);
		vector__free(&piece->previous_stack.outer_lengths);
	}
	vector__for_each(event, &script->events)
		strbuf__exit(&event->name);
	vector__for_each(payloads, &script->payloads)
		payload_texts__exit(payloads);
	vector__free(&script->events);
	vector__free(&script->payloads);
	frame_texts__exit(&script->texts);
	sequence__exit(&script->sequence);
}

static void describe_event(struct script *script, const struct event *event, size_t name_width)
{
	const struct script_options *options = script->options;
	bool shows_stack =
		sample_types__have_stacks(event->attr.sample_type) && !options->hides_stacks;
	u32 fields = script_fields__of(
		&options->fields, &event->attr,
		(shows_stack ? FRAME_FIELDS : 0) |
			(event__is_heap(event) || event__has_syscalls(event) ? SCRIPT_TRACE : 0) |
			(options->json ? SCRIPT_PID : 0));
	struct shown_event *shown =
		vector__push(&script->events, { .fields = fields, .shows_stack = shows_stack });

	if (options->json)
		json__text(&(struct json){ .out = &shown->name, .is_spaced = true }, "event",
			   event->name);
	else
		text__append_padded(&shown->name, event->name, name_width, ALIGN_RIGHT);
	script->texts.fields |= fields;
	if (shows_stack || options->json)
		script->texts.are_in_stacks = true;
	else
		script->texts.are_alone = true;
}

/* In a pipe, more events may be described at any time. */
static void describe_events(struct script *script)
{
	const struct event_table *events = &script->sequence.session->header->events;
	size_t width = 0;

	vector__for_each(event, events)
		width = MAX(width, text__width((*event)->name));
	while (script->events.count < events->count)
		describe_event(script, events->data[script->events.count], width);
}

static bool shows_record(const struct script_options *options, const struct record *record)
{
	switch (record->type) {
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
	case PERF_RECORD_READ:
		return options->heap_changes && record__is_heap_change(record);
	default:
		return record->type == PERF_RECORD_SAMPLE;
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
	for (size_t i = 0; filter->focus.is_set && i < stack.count; i++)
		if (frame_texts__is_in_focus(&script->texts, stack.data[i].frame))
			return true;
	return !filter->focus.is_set;
}

static u64 relative_time(struct script *script, u64 time_ns)
{
	u64 since_ns = script->origin_ns ? time_ns - MIN(script->origin_ns, time_ns) : 0;

	if (!script->origin_ns || script->options->times == TIMES_SINCE_PREVIOUS)
		script->origin_ns = time_ns;
	return since_ns;
}

static void print_item(struct script *script, struct item *item, u64 time_ns, struct piece *piece)
{
	const struct script_options *options = script->options;

	item->wall_ns = time_ns + header__to_wall_ns(script->sequence.session->header);
	item->task.time_ns =
		options->times == TIMES_AS_RECORDED ? time_ns : relative_time(script, time_ns);
	(options->json ? item__print_json : item__print_text)(item, &piece->text);
}

static void print_entry(struct script *script, size_t index, size_t worker, struct piece *piece)
{
	const struct script_options *options = script->options;
	const struct session *session = script->sequence.session;
	const struct entry *entry = &script->sequence.entries.data[index];
	const struct shown_event *event = &script->events.data[entry->counted->index];
	bool is_sample = entry->record->type == PERF_RECORD_SAMPLE;
	struct comm_buffer buffer;
	struct sample sample;

	if (!shows_record(options, entry->record))
		return;
	if (is_sample)
		entry__decode(entry, &sample);

	struct trailer task = is_sample ? (struct trailer){ .time_ns = sample.time_ns,
							    .pid = sample.pid,
							    .tid = sample.tid,
							    .cpu = sample.cpu }
					: trailer__decode(entry->event, entry->record);
	struct task_view view = machine__view(session->machine, task.pid, task.tid, entry->when);
	const char *comm =
		machine__comm_then(session->machine, task_view__comm(&view, task.tid), &buffer);
	struct named_stack stack = sequence__stack(&script->sequence, index);
	bool is_wait = is_sample && sample__is_interval(&sample);

	if ((!is_wait && !filter__covers(&options->filter, task.time_ns, task.cpu)) ||
	    !filter__wants_task(&options->filter, task.pid, task.tid, comm) ||
	    !wants_stack(script, stack))
		return;

	struct item item = {
		.options = options,
		.texts = &script->texts,
		.entry = entry,
		.event = event,
		.task = task,
		.comm = comm,
		.sample = is_sample ? &sample : NULL,
		.payload = is_sample && (event->fields & SCRIPT_TRACE)
				   ? payload_texts__get(&script->payloads.data[worker],
							session->header, &sample)
				   : NULL,
		.payloads = &script->payloads.data[worker],
		.stack = stack,
		.previous_stack = &piece->previous_stack,
		.widest_source = &script->widest_source,
	};

	if (!is_wait) {
		print_item(script, &item, task.time_ns, piece);
		return;
	}
	for (struct wait_parts parts = wait_parts__of(&sample, 0);
	     wait_parts__next(&parts, &options->filter, &sample);)
		print_item(script, &item, sample.time_ns, piece);
}

/* Only the inner frames of each stack are read, a pattern that the hardware does not prefetch. */
static void prefetch_stack(const struct sequence *sequence, size_t index)
{
	struct named_stack stack =
		sequence__stack(sequence, MIN(index + STACKS_AHEAD, sequence->entries.count - 1));

	for (size_t i = 0; i < stack.count - stack.nr_shared; i += CACHE_LINE / sizeof(*stack.data))
		prefetch(&stack.data[i]);
}

static void make_piece(void *context, size_t task, size_t worker)
{
	struct script *script = context;
	size_t first = script->first_entry + task * script->piece_size;

	script->pieces[task].previous_stack.stack.count = 0;
	for (size_t i = first; i < MIN(first + script->piece_size, script->sequence.entries.count);
	     i++) {
		entries__prefetch(&script->sequence.entries, i);
		prefetch_stack(&script->sequence, i);
		print_entry(script, i, worker, &script->pieces[task]);
	}
}

static bool depends_on_earlier_lines(const struct script *script)
{
	enum script_times times = script->options->times;

	return (script->texts.fields & SCRIPT_DATA_SOURCE) || times == TIMES_SINCE_PREVIOUS ||
	       (times == TIMES_SINCE_FIRST && !script->origin_ns);
}

static void print_batch(struct script *script)
{
	size_t nr_entries = script->sequence.entries.count;

	describe_events(script);
	frame_texts__update(&script->texts);
	script->piece_size =
		(size_t)SEQUENCE_CHUNK * (script->texts.are_in_stacks ? 1 : FLAT_PIECE_CHUNKS);
	for (script->first_entry = 0; script->first_entry < nr_entries && !ferror(stdout);) {
		size_t nr_pieces =
			MIN(howmany(nr_entries - script->first_entry, script->piece_size),
			    depends_on_earlier_lines(script) ? 1 : PIECES_AT_ONCE);

		pool__run(script->sequence.session->pool, nr_pieces, make_piece, script);
		array__for_each(piece, script->pieces)
			strbuf__flush(&piece->text, stdout);
		script->first_entry += nr_pieces * script->piece_size;
	}
	fflush(stdout);
}

static struct error *check_fields(const struct script *script)
{
	u32 fields = script->texts.fields;
	bool are_chosen = false;

	array__for_each(choice, script->options->fields.by_type)
		are_chosen |= choice->chosen;
	if (are_chosen && (fields & (FRAME_FIELDS | SCRIPT_SRCLINE)) && !(fields & SCRIPT_IP) &&
	    !script->options->json)
		return error__remedy(error__usage("sym, dso and srcline are about an address"),
				     "Add the field ip.");
	return fields & SCRIPT_TIME_OF_DAY ? header__check_clock(script->sequence.session->header)
					   : NULL;
}

static struct sequence_options frames_needed(const struct script *script)
{
	const struct script_options *options = script->options;
	const struct filter *filter = &options->filter;
	u32 fields = script->texts.fields;
	bool filters_frames =
		filter->objects.count || filter->symbols.count || filter->focus.is_set;
	bool shows_stacks = false;

	vector__for_each(event, &script->events)
		shows_stacks |= event->shows_stack && (event->fields & FRAME_FIELDS);
	return (struct sequence_options){
		.frames = !(fields & FRAME_FIELDS) && !filters_frames ? NO_FRAMES
			  : options->hides_stacks		      ? OWN_FRAMES
								      : WHOLE_STACKS,
		.choice = filter->frames,
		.max_frames = options->max_frames,
		.details = (fields & SCRIPT_SRCLINE ? DETAIL_LINES : 0) |
			   (options->inlines && shows_stacks ? DETAIL_INLINES : 0) |
			   (filter__names_functions(filter) ? DETAIL_ALIASES : 0),
	};
}

struct error *script__print(struct session *session, const struct script_options *options,
			    struct strlist *misses)
{
	SCOPED(script)
	script = { .options = options,
		   .texts = { .options = options, .sequence = &script.sequence } };

	sequence__init(&script.sequence, session, (struct sequence_options){ 0 });
	describe_events(&script);
	TRY(check_fields(&script));
	script.sequence.options = frames_needed(&script);
	vector__resize(&script.payloads, pool__size(session->pool));
	while (!ferror(stdout) && sequence__next(&script.sequence))
		print_batch(&script);
	if (!ferror(stdout) && script.sequence.options.frames != NO_FRAMES)
		filter__list_misses(&options->filter, &script.sequence.names, session->machine,
				    misses);
	return NULL;
}
