#include "util/ui/browser/outline.h"

#define LARGE_BRANCH_PERCENT 20

static struct outline *self_of(struct view *view)
{
	return (struct outline *)view;
}

static bool has_key(const struct hist_set *set, const char *name)
{
	return sort_keys__find(&set->options->keys, sort_key__named(name)) >= 0;
}

const struct function *outline__function(const struct outline *self,
					 const struct outline_item *item)
{
	const struct hist_set *set = outline__set(self);

	if (item->node != CALL_TREE_ROOT)
		return names__function_at(set->names,
					  call_tree__node(item->tree, item->node)->site);
	return item->row != NO_ID && (has_key(set, "sym") || has_key(set, "srcline"))
		       ? hist_set__function(set, item->row)
		       : NULL;
}

double outline__share(const struct outline *self, const struct outline_item *item)
{
	const struct hists *hists = self->group.data[0];

	return percent(item->tree ? call_tree__node(item->tree, item->node)->total.period
				  : hists__measure(hists, item->row, MEASURE_CHILDREN),
		       hists->all.period);
}

static struct call_tree *tree_for(struct outline *self, u32 root)
{
	const struct layout *layout = self->base.model->layout;
	struct call_tree **tree = map__at(&self->trees, root);
	enum call_order order = self->kind == FUNCTIONS			? layout->call_order
				: self->kind == NEIGHBOURS && root == 0 ? CALLEES_FIRST
									: CALLERS_FIRST;

	if (*tree)
		return *tree;
	*tree = NEW(struct call_tree);
	**tree = (struct call_tree){ outline__set(self), self->group.data[0], order,
				     layout->options->graph.by_line };
	if (outline__has_table(self))
		call_tree__plant_row(*tree, root);
	else if (self->kind == TOP_DOWN)
		call_tree__plant_all(*tree);
	else
		call_tree__plant_function(*tree,
					  model__find_function(self->base.model, self->subject));
	return *tree;
}

/* The eye would follow a chain for as long as it holds most of the weight, and any large branch. */
static bool starts_open(const struct outline *self, const struct call_node *parent,
			const struct outline_item *item)
{
	u64 period = call_tree__node(item->tree, item->node)->total.period;

	return self->kind != NEIGHBOURS &&
	       ((parent->nr_children == 1 && 2 * period >= parent->total.period) ||
		(self->kind == TOP_DOWN && outline__share(self, item) >= LARGE_BRANCH_PERCENT));
}

/* `is_open` is what the item does unless the user has chosen. */
static void list_item(struct outline *self, struct outline_item item, bool is_open)
{
	const bool *chosen = map__find(&self->chosen, item.id);
	double threshold = self->base.model->layout->options->graph.threshold;

	item.is_open =
		item.can_open &&
		(chosen ? *chosen
			: is_open || (self->opens_all && outline__share(self, &item) >= threshold));
	if (item.is_open && !item.tree)
		item.tree = tree_for(self, item.row);
	vector__push(&self->items, item);
	if (!item.is_open)
		return;

	const struct call_node node = *call_tree__expand(item.tree, item.node);
	/* A chain with no fork is neither indented nor opened step by step. */
	bool is_chain = node.nr_children == 1 && item.node != CALL_TREE_ROOT;

	for (u32 id = node.first_child; id < node.first_child + node.nr_children; id++) {
		const struct call_node *child = call_tree__node(item.tree, id);
		struct outline_item below = { 0,
					      item.tree,
					      item.row,
					      id,
					      item.depth + 1,
					      item.indent + !is_chain,
					      false,
					      child->nr_strands > 0 };
		u64 parts[] = { item.id, function__identity(outline__function(self, &below)),
				item.tree->by_line
					? names__site(item.tree->set->names, child->site)->line
					: 0 };

		below.id = XXH3_64bits(parts, sizeof(parts));
		list_item(self, below, starts_open(self, &node, &below));
	}
}

static identity row_identity(const struct outline *self, u32 row)
{
	identity id = 0;

	for (size_t position = 0; position < outline__set(self)->options->keys.count; position++) {
		const char *text = listing__text(&self->listing, row, position);

		id = XXH3_64bits_withSeed(text, strlen(text), id);
	}
	return id;
}

static void list_root(struct outline *self)
{
	u32 index = (u32)self->nr_roots_listed++;

	if (outline__has_table(self))
		list_item(self,
			  (struct outline_item){ row_identity(self, self->rows.data[index]),
						 .row = self->rows.data[index],
						 .can_open = outline__set(self)->options->graphs },
			  false);
	else
		list_item(self,
			  (struct outline_item){ index + 1, tree_for(self, index), NO_ID,
						 .can_open = true },
			  true);
	self->base.count = self->items.count + self->nr_roots - self->nr_roots_listed;
}

static void prepare(struct view *view, size_t end, size_t width)
{
	struct outline *self = self_of(view);
	bool is_at_end = view->cursor && view->cursor + 1 >= view->count &&
			 view->cursor >= self->items.count;

	while (self->nr_roots_listed < self->nr_roots && (is_at_end || self->items.count < end))
		list_root(self);
	if (is_at_end && view->count)
		view->cursor = view->count - 1;
	self->selected = view->cursor < self->items.count ? self->items.data[view->cursor].id
							  : self->selected;
}

/* Lists the items again, and puts the cursor back on the same one, at the same height on the
 * screen. */
static void relist(struct outline *self)
{
	struct view *view = &self->base;
	size_t height = view->cursor - MIN(view->top, view->cursor), seen = 0;

	self->items.count = self->nr_roots_listed = 0;
	view->count = self->nr_roots;
	while (self->selected &&
	       (seen < self->items.count || self->nr_roots_listed < self->nr_roots)) {
		if (seen == self->items.count)
			list_root(self);
		if (self->items.data[seen].id == self->selected) {
			view->cursor = seen;
			view->top = seen - MIN(seen, height);
			return;
		}
		seen++;
	}
	view->cursor = view->top = 0;
}

static bool is_wanted(const struct outline *self, u32 row)
{
	const struct model *model = self->base.model;
	bool matches = false;

	if (self->kind == FUNCTIONS && model->only_object &&
	    !text__equal(hist_set__function(outline__set(self), row)->object->name,
			 model->only_object))
		return false;
	for (size_t position = 0; !matches && position < outline__set(self)->options->keys.count;
	     position++)
		matches = !*model->search ||
			  model__matches(model, listing__text(&self->listing, row, position));
	return matches;
}

static void make_table(struct outline *self)
{
	const struct model *model = self->base.model;
	const struct sort_key *own_share = sort_key__named("overhead");
	const sort_keys by_self = { &own_share, 1, 1 };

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
	vector__for_each(row, &self->listing.rows)
		if (is_wanted(self, *row))
			vector__push(&self->rows, *row);
	outline__measure_columns(self);
}

static void forget_model(struct outline *self)
{
	vector__for_each(entry, &self->trees) {
		call_tree__exit(entry->value);
		free(entry->value);
	}
	map__free(&self->trees);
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
	self->nr_roots = outline__has_table(self) ? self->rows.count
			 : self->kind == TOP_DOWN ? 1
						  : 2;
	if (!self->holds_selection)
		self->selected = 0;
	relist(self);
}

static const struct outline_item *selected_item(struct view *view)
{
	struct outline *self = self_of(view);

	return view->cursor < self->items.count ? &self->items.data[view->cursor] : NULL;
}

static void choose(struct outline *self, identity id, bool is_open)
{
	*map__at(&self->chosen, id) = is_open;
	relist(self);
}

/* Opens all below the selection that is worth a look, by listing it as `E` would and keeping that.
 */
static void open_branch(struct outline *self, struct outline_item item)
{
	bool opened_all = self->opens_all;

	*map__at(&self->chosen, item.id) = self->opens_all = true;
	self->items.count = 0;
	list_item(self, item, true);
	vector__for_each(below, &self->items)
		if (below->is_open)
			*map__at(&self->chosen, below->id) = true;
	self->opens_all = opened_all;
	relist(self);
}

static bool go_to_parent(struct view *view)
{
	const struct outline_item *items = self_of(view)->items.data;
	u32 depth = items[view->cursor].depth;

	while (depth && items[view->cursor].depth >= depth)
		view->cursor--;
	return depth;
}

static bool handle_key(struct view *view, struct browser *browser, int key)
{
	struct outline *self = self_of(view);
	const struct outline_item *item = selected_item(view);

	if (key != KEY_TAB && key != KEY_TAB_BACK)
		self->holds_selection = key != KEY_TO_START && key != 's';
	if (!item)
		return false;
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
	} else if (key == 'e') {
		open_branch(self, *item);
	} else if (key == 'E' || key == 'C') {
		while (key == 'C' && go_to_parent(view))
			self->selected = selected_item(view)->id;
		self->opens_all = key == 'E';
		map__free(&self->chosen);
		relist(self);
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

static void delete (struct view *view)
{
	struct outline *self = self_of(view);

	forget_model(self);
	vector__free(&self->thread_options.keys);
	vector__free(&self->thread_columns);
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
			outline__draw_line, handle_key, function, delete                           \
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
	const struct hist_set *set = item ? outline__set(self_of(view)) : NULL;

	return set ? set->contexts.data[set->origins.data[item->row].context].key.tid : NO_TASK;
}

static struct outline *create(struct model *model, enum outline_kind kind)
{
	struct outline *self = NEW(struct outline);

	self->base = (struct view){ &operations[kind], model };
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
