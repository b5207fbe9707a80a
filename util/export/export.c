#include "util/export/export.h"

const char *export__file_of(const struct export *export, u32 site)
{
	u32 file = names__site(export->names, site)->file;

	return file == NO_ID ? NULL : interner__str(&export->names->files, file);
}

u64 export__wall_ns(const struct export *export, u64 time_ns)
{
	const struct header *header = export->analysis->session->header;

	return header->clock.wall_ns && time_ns && time_ns != UINT64_MAX
		       ? time_ns + header__to_wall_ns(header)
		       : 0;
}

static int compare_threads(const void *first, const void *second, void *context)
{
	const struct exported_thread *a = first, *b = second;
	int order = COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);

	order = order ?: strcmp(a->comm, b->comm);
	return order ?: strcmp(a->process_comm, b->process_comm);
}

static int compare_threads_plainly(const void *first, const void *second)
{
	return compare_threads(first, second, NULL);
}

static struct exported_thread thread_in(const struct hist_set *set, const struct context *context)
{
	return (struct exported_thread){ .pid = context->task.pid,
					 .tid = context->task.tid,
					 .comm = interner__str(&set->strings, context->task.comm),
					 .process_comm = interner__str(
						 &set->strings, context->task.process_comm) };
}

static void list_threads(struct export *export, u32_vector *thread_of_context)
{
	const struct hist_set *set = export->set;
	size_t kept = 0;

	vector__for_each(context, &set->contexts)
		vector__push(&export->threads, thread_in(set, &context->key));
	vector__sort(&export->threads, compare_threads, NULL);
	vector__for_each(thread, &export->threads)
		if (!kept || compare_threads(thread, &export->threads.data[kept - 1], NULL) != 0)
			export->threads.data[kept++] = *thread;
	export->threads.count = kept;
	vector__for_each(context, &set->contexts) {
		struct exported_thread wanted = thread_in(set, &context->key);
		const struct exported_thread *found =
			bsearch(&wanted, export->threads.data, kept, sizeof(wanted),
				compare_threads_plainly);

		vector__push(thread_of_context, (u32)vector__index(&export->threads, found));
	}
}

static int compare_traces(const void *first, const void *second, void *context)
{
	const struct ordered_trace *a = first, *b = second;
	size_t shorter = MIN(a->path.count, b->path.count), depth = 0;

	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	while (depth < shorter &&
	       path__from_outside(a->path, depth) == path__from_outside(b->path, depth))
		depth++;
	if (depth < shorter)
		return COMPARE(path__from_outside(a->path, depth),
			       path__from_outside(b->path, depth));

	int order = COMPARE(a->path.count, b->path.count);

	order = order ?: COMPARE(a->table, b->table);
	return order ?: COMPARE(a->weight.period, b->weight.period);
}

static void list_traces(struct export *export)
{
	AUTO_VECTOR u32_vector thread_of_context = { 0 };

	list_threads(export, &thread_of_context);
	for (u32 table = 0; table < export->set->tables.count; table++) {
		const struct hists *hists = export__hists(export, table);

		if (export->keeps_left_out)
			vector__push(&export->traces, { .table = table, .id = NO_ID });
		vector__for_each(trace, &hists->traces)
			if (export->keeps_left_out ||
			    filter__wants_function(
				    export->set->options->paths.filter,
				    names__function_at(export->names, trace->key.own_site)))
				vector__push(&export->traces,
					     { .table = table,
					       .thread = thread_of_context.data[trace->key.context],
					       .id = (u32)vector__index(&hists->traces, trace),
					       .path = hist_set__path(export->set, &trace->key),
					       .weight = trace->value });
	}
	vector__sort(&export->traces, compare_traces, NULL);
}

struct trace_id {
	u32 table, id;
};

static int compare_simultaneous(const void *first, const void *second)
{
	const struct timed_trace *a = first, *b = second;

	return COMPARE(a->trace, b->trace) ?: COMPARE(a->period, b->period);
}

/* Among samples of one time, the order must not depend on which worker had which. */
static void sort_timeline(struct export *export)
{
	struct timed_trace *moments;

	vector__sort_by(&export->timeline, time_ns);
	moments = export->timeline.data;
	for (size_t start = 0, end = 1; start < export->timeline.count; start = end++) {
		while (end < export->timeline.count &&
		       moments[end].time_ns == moments[start].time_ns)
			end++;
		if (end - start > 1)
			qsort(moments + start, end - start, sizeof(*moments), compare_simultaneous);
	}
}

static void list_moments(struct export *export)
{
	struct analysis *analysis = export->analysis;
	AUTO_MAP MAP(struct trace_id, bool) positions = { 0 };
	AUTO_VECTOR u32_vector trace_of_tally = { 0 };

	vector__for_each(trace, &export->traces)
		map__entry(&positions, { .table = trace->table, .id = trace->id });
	vector__for_each(tally, &analysis->profile.tallies)
		vector__push(
			&trace_of_tally,
			map__id(&positions,
				{ .table = export->set->table_of_tally.data[trace_of_tally.count],
				  .id = export->set->trace_of_tally.data[trace_of_tally.count] }));
	vector__for_each(moment, &analysis->profile.timeline) {
		u32 tally = moment->tally;
		bool is_wait = event__has_durations(
			analysis->session->header->events
				.data[analysis->profile.tallies.data[tally].key.event]);
		u64 lead_ns = is_wait ? moment->period : 0; /* a wait is recorded when it ends */

		if (trace_of_tally.data[tally] != NO_ID)
			vector__push(&export->timeline,
				     { .time_ns = moment->time_ns - MIN(lead_ns, moment->time_ns),
				       .period = moment->period,
				       .trace = trace_of_tally.data[tally],
				       .is_wait = is_wait });
	}
	vector__free(&analysis->profile.timeline);
	sort_timeline(export);
	export->start_ns = export->timeline.count ? export->timeline.data->time_ns : UINT64_MAX;
	vector__for_each(slice, &export->schedule)
		export->start_ns = MIN(export->start_ns, slice->start_ns);
	if (export->heap && export->heap->slot_ns)
		export->start_ns = MIN(export->start_ns, export->heap->first_ns) &
				   ~(export->heap->slot_ns - 1);
	vector__for_each(moment, &export->timeline)
		moment->time_ns -= export->start_ns;
}

static struct error *choose_table(struct export *export, const char *event)
{
	SCOPED(strbuf) listing = { 0 };

	export->table_was_chosen = event;
	for (export->table = 0; export->table < export->set->tables.count; export->table++) {
		const char *name = export__hists(export, export->table)->info->name,
			   *modifiers = text__after(name, event ?: name);
		struct weight shown = export__hists(export, export->table)->shown;

		if (!shown.samples && !shown.period)
			continue;
		if (modifiers && (!*modifiers || strchr(":/", *modifiers)))
			return NULL;
		strbuf__join(&listing, ", ", name);
	}
	export->table = 0;
	if (listing.count)
		return error__remedy(error__usage("no event '%s' has samples", event),
				     "These have: %s.", strbuf__str(&listing));
	return export->schedule.count
		       ? NULL
		       : error__new("there are no samples, or none pass the filters");
}

/* Unless another event has samples. A view is shown even if it is empty: that nothing leaked is a
 * result. */
static bool choose_heap_table(struct export *export)
{
	const struct heap_tables *tables = &export->analysis->options->heap;
	u32 first = export->analysis->plan.first_heap_table;

	for (u32 table = 0; table < first; table++)
		if (export__hists(export, table)->shown.samples)
			return false;
	export->table = first + (u32)heap_tables__first(tables, export->heap);
	export->table_was_chosen = true;
	return true;
}

struct error *export__prepare(struct export *export, const char *event)
{
	export->set = export->analysis->hists;
	export->names = &export->analysis->names;
	export->heap = analysis__heap_summary(export->analysis);
	vector__for_each(site, &export->names->sites)
		vector__push(&export->function_of_site, site->key.function);
	list_traces(export);
	if (event || !export->heap || !choose_heap_table(export))
		TRY(choose_table(export, event));
	if (export->analysis->options->timeline)
		list_moments(export);
	return NULL;
}

static void write_out(struct export *export)
{
	if (!export->failure)
		export->failure =
			output__write(export->output, export->out.data, export->out.count);
	export->out.count = 0;
}

void export__flush_if_full(struct export *export)
{
	if (export->out.count >= 256 * KIB)
		write_out(export);
}

struct error *export__finish(struct export *export)
{
	write_out(export);
	TRY(TAKE(export->failure));
	return output__put_in_place(export->output);
}

void export__exit(struct export *export)
{
	strlist__exit(&export->trust);
	vector__free(&export->function_of_site);
	vector__free(&export->threads);
	vector__free(&export->traces);
	vector__free(&export->timeline);
	vector__free(&export->schedule);
	schedule__exit(&export->tasks);
	strbuf__exit(&export->out);
	error__delete(export->failure);
}
