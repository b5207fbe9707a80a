#include "util/ui/browser/outline.h"

static struct outline *self_of(struct view *view)
{
	return (struct outline *)view;
}

static const struct outline_item *selected_item(struct view *view)
{
	struct outline *self = self_of(view);

	return view->cursor < self->items.count ? &self->items.data[view->cursor] : NULL;
}

static void remember_selection(struct outline *self)
{
	const struct outline_item *item = selected_item(&self->base);

	if (item) {
		self->selected = item->id;
		self->selected_root = item->root;
	}
}

static void prepare(struct view *view, size_t height, size_t width)
{
	struct outline *self = self_of(view);

	for (size_t back = 1; back <= MIN(height, view->cursor); back++)
		outline__unfold(self, view->cursor - back);
	for (size_t i = view->cursor; i < MIN(view->cursor + height + 1, self->items.count); i++)
		outline__unfold(self, i);
	remember_selection(self);
}

static bool is_wanted(const struct outline *self, u32 row)
{
	const struct model *model = self->base.model;
	const struct hist_set *set = outline__set(self);
	bool matches = !*model->search;

	if (self->kind == FUNCTIONS && model->only_object &&
	    !(hist_set__is_leaf(set, row) &&
	      text__equal(function__object_name(hist_set__function(set, row)), model->only_object)))
		return false;
	for (size_t position = 0; !matches && position < set->options->keys.count; position++)
		matches = model__matches(model, listing__text(&self->listing, row, position));
	return matches;
}

/* In a hierarchy, a matching row is shown with its ancestors. */
static void choose_rows(struct outline *self)
{
	const struct hist_set *set = outline__set(self);
	AUTO_FREE bool *is_kept = NEW_ARRAY(bool, set->origins.count);

	vector__for_each(row, &self->listing.rows)
		if (is_wanted(self, *row))
			for (u32 kept = *row; kept != NO_ID; kept = hist_set__above(set, kept))
				is_kept[kept] = true;
	vector__for_each(row, &self->listing.rows)
		if (is_kept[*row])
			vector__push(&self->rows, *row);
}

/* The heap's own columns would leave no room for names, and its Bytes say what Children does. */
static void choose_columns(struct outline *self)
{
	const struct layout *layout = self->base.model->layout;
	const struct hists *hists = self->group.data[0];
	bool makes_room = hists->info->heap.view && layout__is_overview(layout);

	self->columns.count = 0;
	vector__for_each(column, &layout->columns)
		if (hists__have_column(hists, *column) &&
		    !(makes_room && ((*column)->measure == MEASURE_CHILDREN ||
				     *column == sort_key__named("dso"))))
			vector__push(&self->columns, *column);
}

static void make_table(struct outline *self)
{
	const struct model *model = self->base.model;
	const struct sort_key *own_share = sort_key__named("overhead");
	const sort_keys by_self = { .data = &own_share, .count = 1, .capacity = 1 };

	if (self->kind == THREADS) {
		self->thread_options.paths.filter = model->filter;
		self->thread_set = analysis__hists_by(model->analysis, &self->thread_options);
		vector__for_each(hists, &self->group)
			*hists = &self->thread_set->tables
					  .data[vector__index(&model->set->tables, *hists)];
	}
	listing__init(&self->listing, outline__set(self), &self->group,
		      self->kind == THREADS  ? &self->thread_columns
		      : model->ranks_by_self ? &by_self
					     : &model->layout->order,
		      model->layout->options->percent_limit);
	choose_rows(self);
	choose_columns(self);
	outline__measure_columns(self);
}

static void forget_model(struct outline *self)
{
	vector__for_each(entry, &self->trees) {
		call_tree__exit(entry->value);
		free(entry->value);
	}
	map__free(&self->trees);
	path_finder__exit(&self->finder);
	self->finder = (struct path_finder){ 0 };
	map__free(&self->heaviest_paths);
	listing__exit(&self->listing);
	hist_set__delete(TAKE(self->thread_set));
	self->group.count = self->rows.count = 0;
}

static void rebuild(struct view *view)
{
	struct outline *self = self_of(view);

	forget_model(self);
	vector__append(&self->group, view->model->shown.data, view->model->shown.count);
	if (outline__has_table(self))
		make_table(self);
	if (!self->holds_selection)
		self->selected = self->selected_root = 0;
	outline__relist(self);
}

static void choose(struct outline *self, identity id, bool opens)
{
	*map__at(&self->chosen, id) = opens;
	outline__relist(self);
}

/*
 * Opens the significant nodes below the selection, as `E` does for all rows, and records them as
 * opened.
 */
static void open_branch(struct outline *self, struct outline_item item)
{
	bool opened_all = self->opens_all;

	self->opens_all = true;
	choose(self, item.id, true);
	for (size_t i = self->base.cursor + 1;
	     i < self->items.count && self->items.data[i].depth > item.depth; i++) {
		outline__unfold(self, i);
		if (self->items.data[i].is_open)
			*map__at(&self->chosen, self->items.data[i].id) = true;
	}
	self->opens_all = opened_all;
	outline__relist(self);
}

static bool go_to_parent(struct view *view)
{
	const struct outline_item *items = self_of(view)->items.data;
	u32 depth = items[view->cursor].depth;

	while (depth && items[view->cursor].depth >= depth)
		view->cursor--;
	return depth;
}

static void go_to_next_match(struct view *view)
{
	const struct outline *self = self_of(view);

	for (size_t step = 1; step <= self->items.count; step++) {
		size_t index = (view->cursor + step) % self->items.count;
		const struct function *function = outline__function(self, &self->items.data[index]);

		if (function && model__matches(view->model, function->name)) {
			view->cursor = index;
			return;
		}
	}
}

static bool handle_key(struct view *view, struct browser *browser, int key)
{
	struct outline *self = self_of(view);
	const struct outline_item *item = selected_item(view);

	if (key != KEY_TAB && key != KEY_TAB_BACK)
		self->holds_selection = key != KEY_TO_START && key != 's';
	if (!item)
		return false;
	if (key == KEY_TO_END) {
		outline__unfold(self, self->items.count - 1);
		return false;
	}
	if (key == KEY_RETURN && self->kind == THREADS) {
		browser__zoom_to_thread(browser, outline_view__thread(view));
	} else if (key == KEY_RETURN && self->kind == NEIGHBOURS && outline__function(self, item)) {
		browser__push(browser,
			      neighbours_view__new(view->model, outline__function(self, item)));
	} else if ((key == KEY_RETURN || key == '+') && item->can_open) {
		choose(self, item->id, !item->is_open);
	} else if (key == KEY_ARROW_RIGHT && item->can_open) {
		choose(self, item->id, true);
	} else if ((key == KEY_ARROW_LEFT || key == 'c') && item->is_open) {
		choose(self, item->id, false);
	} else if (key == KEY_ARROW_LEFT || key == 'c') {
		return go_to_parent(view);
	} else if (key == 's' && self->kind == FUNCTIONS) {
		view->model->ranks_by_self = !view->model->ranks_by_self;
		rebuild(view);
	} else if (key == 'n' && !outline__has_table(self)) {
		go_to_next_match(view);
	} else if (key == 'e') {
		open_branch(self, *item);
	} else if (key == 'E' || key == 'C') {
		while (key == 'C' && go_to_parent(view))
			remember_selection(self);
		self->opens_all = key == 'E';
		map__free(&self->chosen);
		outline__relist(self);
	} else {
		return false;
	}
	return true;
}

static const struct function *function(struct view *view)
{
	const struct outline *self = self_of(view);
	const struct outline_item *item = selected_item(view);
	u32 subject = self->kind == NEIGHBOURS && item && item->node == CALL_TREE_ROOT
			      ? model__find_function(view->model, self->subject)
			      : NO_ID;

	if (subject != NO_ID)
		return names__function(view->model->set->names, subject);
	return item ? outline__function(self, item) : NULL;
}

static void release(struct view *view)
{
	struct outline *self = self_of(view);

	forget_model(self);
	vector__free(&self->thread_options.keys);
	vector__free(&self->thread_columns);
	vector__free(&self->columns);
	vector__free(&self->group);
	vector__free(&self->rows);
	vector__free(&self->widths);
	vector__free(&self->items);
	map__free(&self->chosen);
	free(self->subject_name);
	free(self);
}

#define OPERATIONS(events, keys)                                                                   \
	{                                                                                          \
		keys, false, events, rebuild, prepare, outline__draw_title, outline__draw_heading, \
			outline__draw_line, handle_key, function, release                          \
	}

static const struct view_operations operations[] = {
	[FUNCTIONS] = OPERATIONS(TITLED_ALL,
				 "Enter open  a annotate  b callers  s order  / search  1-4 views"),
	[THREADS] = OPERATIONS(TITLED_ALL, "Enter zoom  + open  / search  1-4 views"),
	[TOP_DOWN] =
		OPERATIONS(TITLED_FIRST, "Enter open  a annotate  b callers  / search  1-4 views"),
	[NEIGHBOURS] = OPERATIONS(TITLED_FIRST, "Enter follow  + open  a annotate  Esc back"),
};

s32 outline_view__thread(struct view *view)
{
	bool is_table = view->operations == &operations[FUNCTIONS] ||
			view->operations == &operations[THREADS];
	const struct outline_item *item = is_table ? selected_item(view) : NULL;

	if (!item)
		return NO_TASK;
	return self_of(view)->kind == THREADS
		       ? hist_set__context(self_of(view)->thread_set, item->row)->task.tid
		       : model__heaviest_thread(view->model, item->row);
}

static struct outline *create(struct model *model, enum outline_kind kind)
{
	struct outline *self = NEW(struct outline);

	self->base = (struct view){ .operations = &operations[kind], .model = model };
	self->kind = kind;
	return self;
}

struct view *functions_view__new(struct model *model)
{
	return &create(model, FUNCTIONS)->base;
}

struct view *threads_view__new(struct model *model)
{
	struct outline *self = create(model, THREADS);

	error__delete(sort_keys__parse(&self->thread_columns, "overhead,sample,pid,tid"));
	error__delete(sort_keys__parse(&self->thread_options.keys, "pid,tid"));
	self->thread_options.graphs = model->set->options->graphs;
	return &self->base;
}

struct view *top_down_view__new(struct model *model)
{
	return &create(model, TOP_DOWN)->base;
}

struct view *neighbours_view__new(struct model *model, const struct function *function)
{
	struct outline *self = create(model, NEIGHBOURS);

	self->subject = function__identity(function);
	self->subject_name = xstrdup(function->name);
	return &self->base;
}
