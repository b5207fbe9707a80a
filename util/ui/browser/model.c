#include "util/ui/browser/model.h"

void model__init(struct model *model, const struct layout *layout, struct analysis *analysis,
		 struct annotated_options *look)
{
	*model = (struct model){
		.layout = layout,
		.analysis = analysis,
		.only_thread = NO_TASK,
		.search = xstrdup(""),
		.ranks_by_self = layout__is_overview(layout) && layout->analysis.hists.children,
		.look = look,
	};
	annotator__init(&model->annotator, analysis->session->pool, look->syntax, false);
	sources__init(&model->sources, &look->sources);
}

void model__exit(struct model *model)
{
	hist_set__delete(model->thread_set);
	vector__free(&model->events);
	vector__free(&model->shown);
	annotator__exit(&model->annotator);
	sources__exit(&model->sources);
	free(model->only_object);
	free(model->search);
}

static void select_thread(struct model *model)
{
	struct analysis *analysis = model->analysis;

	hist_set__delete(TAKE(model->thread_set));
	if (model->only_thread != NO_TASK) {
		model->thread_filter = *analysis->options->hists.paths.filter;
		model->thread_filter.tids =
			(int_vector){ .data = &model->only_thread, .count = 1, .capacity = 1 };
		model->thread_options = analysis->options->hists;
		model->thread_options.paths.filter = &model->thread_filter;
		model->thread_set = analysis__hists_by(analysis, &model->thread_options);
	}
	model->set = model->thread_set ?: analysis->hists;
	model->filter = model->set->options->paths.filter;
}

/*
 * Trees and flame graphs show only a group's first event, so each other member is also listed
 * alone.
 */
static void add_members(struct hists_groups *groups)
{
	for (size_t group = 0, count = groups->count; group < count; group++) {
		for (size_t member = 1; member < groups->data[group].count; member++) {
			hists_group alone = { 0 };

			vector__push(&alone, groups->data[group].data[member]);
			vector__push(groups, alone);
		}
	}
}

static void select_event(struct model *model)
{
	SCOPED(hists_groups) groups = { 0 };

	layout__group(model->layout, model->set, &groups);
	add_members(&groups);
	hist_set__list_events(model->set, &model->events);
	if (!model->events.count)
		vector__push(&model->events, model->set->tables.data);
	model->nr_choices = MAX(groups.count, 1);
	model->event %= model->nr_choices;
	model->shown.count = 0;
	if (groups.count)
		vector__append(&model->shown, groups.data[model->event].data,
			       groups.data[model->event].count);
	else
		vector__push(&model->shown, model->events.data[0]);
}

void model__update(struct model *model)
{
	select_thread(model);
	select_event(model);
}

/* Key values are ids within one hist set, so rows of two sets are compared as text. */
static char *first_keys_of(const struct hist_set *set, u32 row, size_t count)
{
	struct strbuf text = { 0 };

	for (size_t position = 0; position < count; position++) {
		hist_set__format(set, row, position, &text);
		strbuf__putc(&text, '\n');
	}
	return strbuf__take(&text);
}

s32 model__heaviest_thread(const struct model *model, u32 row)
{
	size_t depth = hist_set__depth(model->set, row);
	AUTO_FREE char *wanted = first_keys_of(model->set, row, depth);
	struct hist_options options = *model->set->options;
	AUTO_VECTOR sort_keys keys = { 0 };

	vector__append(&keys, options.keys.data, depth);
	vector__push(&keys, sort_key__named("tid"));
	options.keys = keys;
	options.graphs = options.instructions = options.hierarchy = false;

	AUTO(hist_set) *set = analysis__hists_by(model->analysis, &options);
	const struct hists *hists =
		&set->tables.data[vector__index(&model->set->tables, model->shown.data[0])];
	s32 heaviest = NO_TASK;
	u64 most = 0;

	for (u32 candidate = 0; candidate < hists->rows.count; candidate++) {
		u64 period = hists__total_period(hists, candidate);
		AUTO_FREE char *text = period > most ? first_keys_of(set, candidate, depth) : NULL;

		if (text && text__equal(text, wanted)) {
			heaviest = hist_set__context(set, candidate)->task.tid;
			most = period;
		}
	}
	return heaviest;
}

identity function__identity(const struct function *function)
{
	return XXH3_64bits_withSeed(
		function->name, strlen(function->name),
		XXH3_64bits(function->object->path, strlen(function->object->path)) +
			function->is_inlined);
}

u32 model__find_function(const struct model *model, identity function)
{
	vector__for_each(entry, &model->set->names->functions)
		if (function__identity(&entry->value) == function)
			return (u32)vector__index(&model->set->names->functions, entry);
	return NO_ID;
}

bool model__matches(const struct model *model, const char *text)
{
	return *model->search && strcasestr(text, model->search);
}
