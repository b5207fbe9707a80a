/* Picks the lines of each batch in order, and has all cores format them. */
#include "util/ui/trace/trace.h"

#include "util/ui/trace/line.h"

#include <fnmatch.h>

/* Formatted text waits in memory until it is written, so only so many lines are made at once. */
enum {
	PIECES_AT_ONCE = 8,
	PIECE_LINES = 512
};

enum {
	BATCHES_PER_SWEEP = 50
};

/* Pieces that are written to at once must not share a cache line. */
struct piece {
	_Alignas(CACHE_LINE) struct strbuf text;
	struct line_scratch scratch;
};

struct trace {
	const struct trace_options *options;
	struct sequence sequence;
	struct syscall_reader reader;
	struct syscall_summary summary;
	MAP(u32, bool) is_selected; /* by syscall_record__id() */
	VECTOR(bool) is_event_shown;

	struct stack_texts stacks;
	struct script_options json_style;
	struct frame_texts json_frames;
	struct line_style style;
	bool has_origin;
	VECTOR(struct trace_line) lines;
	u64 nr_lines;
	struct piece pieces[PIECES_AT_ONCE];
};

static void trace__exit(struct trace *trace)
{
	array__for_each(piece, trace->pieces) {
		strbuf__exit(&piece->text);
		line_scratch__exit(&piece->scratch);
	}
	vector__free(&trace->lines);
	stack_texts__exit(&trace->stacks);
	frame_texts__exit(&trace->json_frames);
	vector__free(&trace->is_event_shown);
	map__free(&trace->is_selected);
	syscall_summary__exit(&trace->summary);
	syscall_reader__exit(&trace->reader);
	sequence__exit(&trace->sequence);
}

static bool has_enough_lines(const struct trace *trace)
{
	return trace->options->most_lines && trace->nr_lines >= trace->options->most_lines;
}

static bool wants_task(const struct trace_options *options, const struct task_syscall *of)
{
	const struct filter *tasks = &options->tasks;

	return filter__covers_cpu(tasks, of->cpu) &&
	       filter__wants_task(tasks, of->pid, of->tid, "") &&
	       !number__in_list(&options->tracing->hidden_pids, of->pid);
}

static bool is_selected(struct trace *trace, const struct syscall_record *call)
{
	const struct syscall_selection *selection = &trace->options->tracing->selection;
	u32 id = syscall_record__id(call);

	if (!syscall_selection__is_given(selection))
		return true;

	const bool *known = map__find(&trace->is_selected, id);

	return known ? *known
		     : (*map__at(&trace->is_selected, id) = syscall_selection__has(selection, id));
}

static bool is_event_shown(struct trace *trace, const struct event *event)
{
	const struct event_table *events = &trace->sequence.session->header->events;

	while (trace->is_event_shown.count <= event->index) {
		const char *name = events->data[trace->is_event_shown.count]->name;
		bool *is_shown =
			vector__push(&trace->is_event_shown, trace->options->shows_all_events);

		vector__for_each(pattern, &trace->options->events)
			*is_shown |= text__equal(*pattern, name) || fnmatch(*pattern, name, 0) == 0;
	}
	return trace->is_event_shown.data[event->index];
}

static void make_piece(void *context, size_t task, size_t worker)
{
	struct trace *trace = context;
	struct piece *piece = &trace->pieces[task];

	for (size_t i = task * PIECE_LINES; i < MIN((task + 1) * PIECE_LINES, trace->lines.count);
	     i++)
		trace_line__append(&trace->lines.data[i], &trace->style, &piece->scratch,
				   &piece->text);
}

static void print_lines(struct trace *trace)
{
	for (size_t i = 0; !trace->has_origin && i < trace->lines.count; i++)
		trace->style.origin_ns =
			MIN(i ? trace->style.origin_ns : UINT64_MAX, trace->lines.data[i].time_ns);
	trace->has_origin |= trace->lines.count > 0;
	pool__run(trace->sequence.session->pool, howmany(trace->lines.count, PIECE_LINES),
		  make_piece, trace);
	array__for_each(piece, trace->pieces)
		strbuf__flush(&piece->text, trace->options->out);
	trace->lines.count = 0;
}

static void add_line(struct trace *trace, const struct trace_line *line)
{
	if (!trace->options->prints_lines)
		return;
	vector__push(&trace->lines, *line);
	trace->nr_lines += line->kind != LINE_OF_LOSS;
	if (trace->lines.count == PIECES_AT_ONCE * PIECE_LINES)
		print_lines(trace);
}

static void add_call(struct trace *trace, struct trace_line *line)
{
	const struct trace_options *options = trace->options;
	const struct syscall_record *call = &line->of.call.record;

	if (!wants_task(options, &line->of) || !is_selected(trace, call) ||
	    !syscall_filter__keeps(options->tracing->filter, call))
		return;
	if (options->prints_summary &&
	    !(options->tracing->sums && (call->flags & SYSCALL_IS_SUMMED)))
		syscall_summary__add(&trace->summary, &line->of);
	line->kind = LINE_OF_CALL;
	line->time_ns = call->start_ns;
	add_line(trace, line);
}

static void add_event(struct trace *trace, const struct entry *entry, struct trace_line *line)
{
	struct sample sample;

	entry__decode(entry, &sample);
	line->kind = LINE_OF_EVENT;
	line->time_ns = sample.time_ns;
	line->of = (struct task_syscall){ .pid = sample.pid, .tid = sample.tid, .cpu = sample.cpu };
	if (wants_task(trace->options, &line->of))
		add_line(trace, line);
}

static void take_entry(struct trace *trace, u32 index)
{
	const struct entry *entry = &trace->sequence.entries.data[index];
	struct trace_line line;

	line.entry = index;
	if (entry->record->type == PERF_RECORD_LOST && lost_record__count(entry->record)) {
		syscall_reader__forget(&trace->reader);
		add_line(trace, &(struct trace_line){ .kind = LINE_OF_LOSS,
						      .entry = index,
						      .time_ns = entry->when });
	} else if (entry->record->type != PERF_RECORD_SAMPLE) {
		return;
	} else if (!trace->options->shows_calls ||
		   !syscall_reader__source(&trace->reader, entry->counted)) {
		if (is_event_shown(trace, entry->counted))
			add_event(trace, entry, &line);
	} else if (syscall_reader__take(&trace->reader, entry, &line.of)) {
		add_call(trace, &line);
	}
}

static bool goes_on(const struct trace *trace)
{
	return !has_enough_lines(trace) && !ferror(trace->options->out);
}

static void print_batch(struct trace *trace)
{
	const entry_vector *entries = &trace->sequence.entries;

	if (trace->options->json)
		frame_texts__update(&trace->json_frames);
	else
		stack_texts__update(&trace->stacks, &trace->sequence.names);
	for (u32 i = 0; i < entries->count && !has_enough_lines(trace); i++) {
		entries__prefetch(entries, i);
		take_entry(trace, i);
	}
	print_lines(trace);
	fflush(trace->options->out);
}

static void print_unfinished(struct trace *trace)
{
	struct trace_line line = { .entry = NO_ID };

	while (goes_on(trace) && syscall_reader__take_unfinished(&trace->reader, &line.of))
		add_call(trace, &line);
	print_lines(trace);
}

static void tell_of_losses(const struct trace *trace)
{
	const struct syscall_tracing *tracing = trace->options->tracing;
	u64 nr_lost = scan_counts__lost(session__counts(trace->sequence.session));
	bool summary_lacks = trace->options->prints_summary && !tracing->sums;

	if (nr_lost && (trace->options->prints_lines || summary_lacks))
		notice("%" PRIu64 " record%s lost%s: trace fewer calls with -e, or raise -m",
		       nr_lost, nr_lost == 1 ? " was" : "s were",
		       summary_lacks				 ? ", so the summary lacks calls"
		       : tracing->sums && !tracing->nr_uncounted ? ", but the summary has all calls"
								 : "");
	if (tracing->nr_uncounted && (tracing->sums || !nr_lost))
		notice("the kernel could not count %" PRIu64 " call%s", tracing->nr_uncounted,
		       text__plural(tracing->nr_uncounted));
}

static struct error *check_events(struct trace *trace)
{
	vector__for_each(event, &trace->sequence.session->header->events)
		if (syscall_reader__source(&trace->reader, *event) ||
		    ((*event)->attr.type == PERF_TYPE_TRACEPOINT && trace->options->prints_lines))
			return NULL;
	return error__remedy(error__new("the recording has no system calls"),
			     "Record with `prof trace record`.");
}

static void prepare(struct trace *trace, struct session *session)
{
	const struct trace_options *options = trace->options;
	bool has_stacks =
		options->prints_lines &&
		sample_types__have_stacks(event_table__sample_types(&session->header->events));

	sequence__init(&trace->sequence, session,
		       (struct sequence_options){
			       .frames = has_stacks ? WHOLE_STACKS : NO_FRAMES,
			       /* One more, for the frame that stands for the call. */
			       .max_frames = options->most_frames ? options->most_frames + 1 : 0,
			       .details = DETAIL_INLINES | DETAIL_LINES });
	trace->reader.session = session;
	trace->json_style.json = true;
	trace->json_frames = (struct frame_texts){ .options = &trace->json_style,
						   .sequence = &trace->sequence,
						   .fields = FRAME_FIELDS,
						   .are_in_stacks = true };
	trace->style =
		(struct line_style){ .sequence = &trace->sequence,
				     .stacks = &trace->stacks,
				     .json_frames = &trace->json_frames,
				     .most_frames = options->most_frames,
				     .is_json = options->json,
				     .shows_cpus = options->shows_cpus,
				     .origin_ns =
					     options->absolute_times ? 0 : options->origin_ns };
	trace->has_origin = options->absolute_times || options->origin_ns;
}

struct error *trace__print(struct session *session, const struct trace_options *options)
{
	SCOPED(trace) trace = { .options = options, .summary.tracing = options->tracing };

	prepare(&trace, session);
	if (!session->live)
		TRY(check_events(&trace));
	for (u64 nr_batches = 1; goes_on(&trace) && sequence__next(&trace.sequence); nr_batches++) {
		print_batch(&trace);
		if (session->live && nr_batches % BATCHES_PER_SWEEP == 0)
			sequence__sweep(&trace.sequence);
	}
	print_unfinished(&trace);
	if (session->live) {
		live__stop(session->live);
		while (session__next(session))
			;
	}
	if (options->prints_summary)
		syscall_summary__print(&trace.summary, options->json, session->machine,
				       options->out);
	if (fflush(options->out) != 0 || ferror(options->out))
		return error__system(errno, "cannot write the output");
	tell_of_losses(&trace);
	return NULL;
}
