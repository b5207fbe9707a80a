#include "util/ui/browser/model.h"

void model__init(struct model *model, const struct layout *layout, struct analysis *analysis,
		 struct annotated_options *look)
{
	*model = (struct model){
		.layout = layout,
		.analysis = analysis,
		.only_thread = NO_TASK,
		.search = xstrdup(""),
		.look = look,
		.annotator = { analysis->session->pool, look->syntax },
		.sources = { look->sources },
	};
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
		model->thread_filter.tids = (int_vector){ &model->only_thread, 1, 1 };
		model->thread_options = analysis->options->hists;
		model->thread_options.paths.filter = &model->thread_filter;
		model->thread_set = analysis__hists_by(analysis, &model->thread_options);
	}
	model->set = model->thread_set ?: analysis->hists;
	model->filter = model->set->options->paths.filter;
}

/* Trees and flame graphs show a group's first event, so the others get turns of their own. */
static void add_members(hists_groups *groups)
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
	__attribute__((cleanup(hists_groups__free))) hists_groups groups = { 0 };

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
