#include "util/pipeline/analysis.h"

#include "util/data/heap.h"
#include "util/hist/script-names.h"

static void lay_out_tallies(struct tally_layout *layout, const struct analysis_options *options)
{
	const struct filter *filter = options->hists.paths.filter;

	if (options->threads || filter->comms.count)
		tally_layout__add(layout, sort_key__named("comm"));
	if (options->threads || filter->pids.count)
		tally_layout__add(layout, sort_key__named("pid"));
	if (options->threads || filter->tids.count)
		tally_layout__add(layout, sort_key__named("tid"));
	vector__for_each(key, &options->hists.keys)
		tally_layout__add(layout, *key);
	vector__for_each(key, &options->measures)
		tally_layout__add(layout, *key);
}

static bool has_patterns(const struct path_options *paths)
{
	return paths->parent.is_set || paths->ignore_callees.is_set ||
	       paths->filter->focus.is_set || paths->filter->hide.is_set;
}

static bool looks_at_callers(const struct analysis_options *options)
{
	const struct hist_options *hists = &options->hists;

	return hists->children || hists->graphs || has_patterns(&hists->paths) || options->stacks ||
	       options->heap.count;
}

static bool are_rows_tasks(const struct hist_options *hists)
{
	vector__for_each(key, &hists->keys)
		if (!(*key)->is_of_task)
			return false;
	return !has_patterns(&hists->paths) && !hists->paths.filter->symbols.count &&
	       !hists->paths.filter->objects.count;
}

static const struct heap_tables *heap_tables_of(const struct analysis_options *options)
{
	static const struct heap_tables none;

	return options->time_view == EACH_EVENT ? &options->heap : &none;
}

struct analysis *analysis__new(struct session *session, const struct analysis_options *options)
{
	struct analysis *analysis = NEW(struct analysis);
	const struct event *heap = event_table__find_heap(&session->header->events);
	struct fold_options fold = {
		.filter = options->hists.paths.filter,
		.layout = &analysis->layout,
		.stacks = looks_at_callers(options) && !options->hists.branches &&
			  sample_types__have_stacks(
				  event_table__sample_types(&session->header->events)),
		.branches = options->hists.branches,
		.weighs_latency = options->weighs_latency,
		.timeline = options->timeline,
		.rows_are_tasks = are_rows_tasks(&options->hists),
		.slice_ns = options->slice_ns,
		.max_frames = options->max_frames,
	};

	lay_out_tallies(&analysis->layout, options);
	profile__init(&analysis->profile, &analysis->layout);
	analysis->options = options;
	analysis->time_view = options->time_view;
	analysis->session = session;
	analysis->has_stacks = fold.stacks;
	analysis->fold =
		fold__new(&fold, session->arch, session->machine, session->cfi, session->pool);
	if (heap)
		analysis->heap = heap_fold__new(heap_tables_of(options), heap, &fold, session->arch,
						session->machine, session->cfi, session->pool);
	names__init(&analysis->names, session->objects, session->pool, options->details);
	if (fold.filter->symbols.count || has_patterns(&options->hists.paths))
		analysis->names.details |= DETAIL_ALIASES;
	if (fold.stacks && options->inlines)
		analysis->names.details |= DETAIL_INLINES;
	vector__for_each(key, &options->hists.keys)
		analysis->names.details |= (*key)->needs_details;
	return analysis;
}

void analysis__delete(struct analysis *analysis)
{
	if (!analysis)
		return;
	hist_set__delete(analysis->hists);
	table_plan__exit(&analysis->plan);
	paths__exit(&analysis->paths);
	vector__free(&analysis->frame_ids);
	names__exit(&analysis->names);
	profile__exit(&analysis->profile);
	counts__exit(&analysis->thread_counts);
	heap_fold__delete(analysis->heap);
	fold__delete(analysis->fold);
	tally_layout__exit(&analysis->layout);
	free(analysis);
}

/* Only a recording that has wakers can have sums. */
static void count_summed_waits(struct analysis *analysis, const struct batch *batch)
{
	struct sample sample;

	if (!event_table__has_wakers(&analysis->session->header->events))
		return;
	vector__for_each(entry, &batch->samples) {
		entry__decode(entry, &sample);
		coverage__add_wait(&analysis->new_coverage, &sample);
	}
}

void analysis__add(struct analysis *analysis, const struct batch *batch)
{
	if (analysis->heap)
		batch = heap_fold__add(analysis->heap, batch);
	session__expect_names(analysis->session, batch);
	fold__add(analysis->fold, batch);
	count_summed_waits(analysis, batch);
	vector__for_each(entry, &batch->side_band)
		if (record__is_coverage(entry->record))
			coverage__add_record(&analysis->new_coverage, entry->event, entry->record);
		else if (entry->record->type == PERF_RECORD_READ &&
			 !record__is_heap_change(entry->record))
			counts__add_record(&analysis->thread_counts,
					   &analysis->session->header->events, entry->event,
					   entry->record);
}

static void plan_tables(struct analysis *analysis)
{
	const struct event_table *events = &analysis->session->header->events;

	table_plan__exit(&analysis->plan);
	table_plan__init(&analysis->plan, events, analysis->time_view,
			 !analysis->options->keeps_core_types_apart);
	if (!analysis->options->counts_idle_as_waiting)
		table_plan__set_idle_apart(&analysis->plan, events, analysis->time_view);
	if (analysis__heap_summary(analysis))
		table_plan__add_heap(&analysis->plan, event_table__find_heap(events),
				     &analysis->options->heap);
}

void analysis__name(struct analysis *analysis)
{
	fold__collect(analysis->fold, &analysis->profile);
	if (analysis->heap)
		heap_fold__collect(analysis->heap, &analysis->profile);
	coverage__add(&analysis->coverage, &analysis->new_coverage);
	analysis->new_coverage = (struct coverage){ 0 };
	names__resolve_profile(&analysis->names, &analysis->profile, &analysis->frame_ids,
			       analysis->options->shows_progress);
	if (analysis->session->objects->has_scripts)
		script_names__tell_apart(&analysis->names);
	hist_set__delete(TAKE(analysis->hists));
	paths__exit(&analysis->paths);
	paths__build(&analysis->paths, &analysis->options->hists.paths, &analysis->profile,
		     &analysis->names, &analysis->frame_ids);
	if (analysis->plan.table_of_event.count != analysis->session->header->events.count)
		plan_tables(analysis);
	table_plan__fit(&analysis->plan, &analysis->profile);
}

struct hist_set *analysis__hists_by(const struct analysis *analysis,
				    const struct hist_options *options)
{
	struct hist_input input = { .profile = &analysis->profile,
				    .names = &analysis->names,
				    .frame_ids = &analysis->frame_ids,
				    .paths = &analysis->paths,
				    .machine = analysis->session->machine,
				    .plan = &analysis->plan };

	return hist_set__new(options, &input);
}

void analysis__sort(struct analysis *analysis)
{
	hist_set__delete(analysis->hists);
	analysis->hists = analysis__hists_by(analysis, &analysis->options->hists);
}

void analysis__set_time_view(struct analysis *analysis, enum time_view view)
{
	analysis->time_view = view;
	plan_tables(analysis);
	table_plan__fit(&analysis->plan, &analysis->profile);
	analysis__sort(analysis);
}

static bool drop_unused_objects(struct analysis *analysis)
{
	struct session *session = analysis->session;
	AUTO_FREE bool *is_used = NEW_ARRAY(bool, session->objects->objects.count);

	vector__for_each(frame, &analysis->profile.frames)
		is_used[frame->key.object] = true;
	if (analysis->heap)
		heap_fold__mark_objects(analysis->heap, is_used);
	return live__sweep(session->live, is_used);
}

void analysis__refresh(struct analysis *analysis, double chance)
{
	struct object_set *objects = analysis->session->objects;

	profile__decay(&analysis->profile, chance, analysis->random_state);
	coverage__scale(&analysis->coverage, chance);
	if (analysis->heap)
		heap_fold__decay(analysis->heap, chance, analysis->random_state);
	fold__collect(analysis->fold, &analysis->profile);
	if (drop_unused_objects(analysis) ||
	    analysis->names.frames.count > 2 * analysis->profile.frames.count) {
		fold__forget_rules(analysis->fold);
		if (analysis->heap)
			heap_fold__forget_rules(analysis->heap);
		names__exit(&analysis->names);
		object_set__forget_places(objects);
	}
	analysis__name(analysis);
	analysis__sort(analysis);
}

void analysis__read_all(struct analysis *analysis)
{
	for (const struct batch *batch; (batch = session__next(analysis->session));)
		analysis__add(analysis, batch);
	analysis__name(analysis);
}

const struct heap_summary *analysis__heap_summary(const struct analysis *analysis)
{
	return analysis->heap && analysis->time_view == EACH_EVENT && analysis->options->heap.count
		       ? heap_fold__summary(analysis->heap)
		       : NULL;
}

void analysis__measure_quality(const struct analysis *analysis, struct quality *quality)
{
	if (analysis__heap_summary(analysis))
		quality__set_heap(quality, analysis__heap_summary(analysis),
				  &analysis->options->heap);
	quality__add_profile(quality, &analysis->profile, &analysis->names, &analysis->frame_ids,
			     analysis->session->machine);
	quality->coverage = analysis->coverage;
	quality__add_losses(quality, session__counts(analysis->session));
	/* Stacks that were cut on request say nothing about the recording. */
	if (analysis->options->max_frames) {
		weight__add(&quality->stacks[STACK_NONE], quality->stacks[STACK_UNCHECKED]);
		quality->stacks[STACK_UNCHECKED] = (struct weight){ 0 };
	}
}
