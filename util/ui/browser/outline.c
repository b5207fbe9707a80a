/* The views that are rows and call trees which fold: functions, threads, top-down, callers and
 * callees. */
#include "util/ui/browser/view.h"

enum outline_kind {
	FUNCTIONS,
	THREADS,
	TOP_DOWN,
	NEIGHBOURS
};

enum {
	SHARE_WIDTH = 8,
	NUMBER_WIDTH = 12,
	WIDEST_KEY = 22,
	INDENT = 2
};

/* A table's row, or a node of a tree. */
struct item {
	identity id;
	struct call_tree *tree; /* NULL for a row that has not been opened */
	u32 row;		/* NO_ID in a view that has no table */
	u32 node;
	u32 depth, indent;
	bool is_open, can_open;
};

struct outline {
	struct view base;
	enum outline_kind kind;
	identity subject; /* whose neighbours are shown */
	char *subject_name;

	struct hist_options thread_options;
	sort_keys thread_columns;
	struct hist_set *thread_set;
	hists_group group;
	struct listing listing;
	u32_vector rows; /* those of the listing that pass the search and the zoom */
	u32_vector widths;

	MAP(u32, struct call_tree *) trees; /* by row, or by their order in the view */
	VECTOR(struct item) items;
	size_t nr_roots, nr_roots_listed; /* the rest are listed when they are scrolled to */
	MAP(identity, bool) chosen;	  /* what the user opened or closed */
	bool opens_all;
	identity selected;
};

static struct outline *self_of(struct view *view)
{
	return (struct outline *)view;
}

static bool has_table(const struct outline *self)
{
	return self->kind == FUNCTIONS || self->kind == THREADS;
}

static const struct hist_set *set_of(const struct outline *self)
{
	return self->thread_set ?: self->base.model->set;
}

static const sort_keys *columns_of(const struct outline *self)
{
	return self->kind == THREADS ? &self->thread_columns : &self->base.model->layout->columns;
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
	**tree = (struct call_tree){ set_of(self), self->group.data[0], order,
				     layout->options->graph.by_line };
	if (has_table(self))
		call_tree__plant_row(*tree, root);
	else if (self->kind == TOP_DOWN)
		call_tree__plant_all(*tree);
	else
		call_tree__plant_function(*tree,
					  model__find_function(self->base.model, self->subject));
	return *tree;
}

static const struct function *function_of(const struct outline *self, const struct item *item)
{
	const struct hist_set *set = set_of(self);

	if (item->node != CALL_TREE_ROOT)
		return names__function_at(set->names,
					  call_tree__node(item->tree, item->node)->site);
	return item->row != NO_ID &&
			       sort_keys__find(&set->options->keys, sort_key__named("sym")) >= 0
		       ? hist_set__function(set, item->row)
		       : NULL;
}

static double share_of(const struct outline *self, const struct item *item)
{
	const struct hists *hists = self->group.data[0];

	return percent(item->tree ? call_tree__node(item->tree, item->node)->total.period
				  : hists__measure(hists, item->row, MEASURE_CHILDREN),
		       hists->all.period);
}

/* `is_open` is what the item does unless the user has chosen. */
static void list_item(struct outline *self, struct item item, bool is_open)
{
	const bool *chosen = map__find(&self->chosen, item.id);
	double threshold = self->base.model->layout->options->graph.threshold;

	item.is_open =
		item.can_open &&
		(chosen ? *chosen
			: is_open || (self->opens_all && share_of(self, &item) >= threshold));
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
		struct item below = { 0,
				      item.tree,
				      item.row,
				      id,
				      item.depth + 1,
				      item.indent + !is_chain,
				      false,
				      child->nr_strands > 0 };
		u64 parts[] = { item.id, function__identity(function_of(self, &below)),
				item.tree->by_line
					? names__site(item.tree->set->names, child->site)->line
					: 0 };

		below.id = XXH3_64bits(parts, sizeof(parts));
		list_item(self, below,
			  self->kind == NEIGHBOURS
				  ? false
				  : node.nr_children == 1 || (self->kind == TOP_DOWN &&
							      share_of(self, &below) >= 20));
	}
}

static identity row_identity(const struct outline *self, u32 row)
{
	identity id = 0;

	for (size_t position = 0; position < set_of(self)->options->keys.count; position++) {
		const char *text = listing__text(&self->listing, row, position);

		id = XXH3_64bits_withSeed(text, strlen(text), id);
	}
	return id;
}

static void list_root(struct outline *self)
{
	u32 index = (u32)self->nr_roots_listed++;

	if (has_table(self))
		list_item(self,
			  (struct item){ row_identity(self, self->rows.data[index]),
					 .row = self->rows.data[index],
					 .can_open = set_of(self)->options->graphs },
			  false);
	else
		list_item(
			self,
			(struct item){ index + 1, tree_for(self, index), NO_ID, .can_open = true },
			true);
	self->base.count = self->items.count + self->nr_roots - self->nr_roots_listed;
}

static void prepare(struct view *view, size_t end, size_t width)
{
	struct outline *self = self_of(view);
	bool is_at_end = view->cursor + 1 >= view->count && view->cursor >= self->items.count;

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
	    !text__equal(hist_set__function(set_of(self), row)->object->name, model->only_object))
		return false;
	for (size_t position = 0; !matches && position < set_of(self)->options->keys.count;
	     position++)
		matches = !*model->search ||
			  model__matches(model, listing__text(&self->listing, row, position));
	return matches;
}

static void measure_columns(struct outline *self)
{
	self->widths.count = 0;
	vector__for_each(slot, columns_of(self)) {
		const struct sort_key *key = *slot;
		size_t position = (size_t)sort_keys__find(&set_of(self)->options->keys, key);
		size_t width = key->measure >= MEASURE_SAMPLES ? NUMBER_WIDTH
			       : key->measure		       ? SHARE_WIDTH
							       : strlen(key->title);

		for (size_t i = 0; !key->measure && width < WIDEST_KEY && i < self->rows.count; i++)
			width = MAX(width, text__width(listing__text(
						   &self->listing, self->rows.data[i], position)));
		vector__push(&self->widths, (u32)MIN(width, WIDEST_KEY));
	}
}

static void make_table(struct outline *self)
{
	const struct model *model = self->base.model;

	if (self->kind == THREADS) {
		self->thread_options.paths.filter = model->filter;
		self->thread_set = analysis__hists_by(model->analysis, &self->thread_options);
		vector__for_each(hists, &self->group)
			*hists = &self->thread_set->tables
					  .data[vector__index(&model->set->tables, *hists)];
	}
	listing__init(&self->listing, set_of(self), &self->group,
		      self->kind == THREADS ? &self->thread_columns : &model->layout->order,
		      model->layout->options->percent_limit);
	vector__for_each(row, &self->listing.rows)
		if (is_wanted(self, *row))
			vector__push(&self->rows, *row);
	measure_columns(self);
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
	if (has_table(self))
		make_table(self);
	self->nr_roots = has_table(self) ? self->rows.count : self->kind == TOP_DOWN ? 1 : 2;
	/* Until the user moves, the cursor stays on whatever is hottest. */
	if (!view->cursor)
		self->selected = 0;
	relist(self);
}

static void draw_title(struct view *view, struct line *line)
{
	static const char *const titles[] = { "Functions", "Threads", "Top-down",
					      "Callers and callees of " };
	const struct outline *self = self_of(view);

	line__add(line, STYLE_BAR, titles[self->kind]);
	line__add_name(line, STYLE_BAR, self->subject_name ?: "", line->width / 3);
}

static size_t column_width(const struct outline *self, size_t index, const struct line *line)
{
	const struct sort_key *key = columns_of(self)->data[index];

	if (key->measure)
		return self->widths.data[index] * self->group.count;
	return index + 1 == self->widths.count ? line__left(line)
					       : MIN(self->widths.data[index], line->width / 5);
}

static void draw_heading(struct view *view, struct line *line)
{
	const struct outline *self = self_of(view);

	if (!has_table(self))
		line__add(line, STYLE_STRONG, "   Total     Self  Function");
	for (size_t i = 0; has_table(self) && i < self->widths.count; i++) {
		const struct sort_key *key = columns_of(self)->data[i];

		line__add(line, STYLE_STRONG, "  ");

		size_t width = column_width(self, i, line), end = line->used + width;

		line__printf(line, STYLE_STRONG, "%*.*s", key->measure ? (int)width : 0, (int)width,
			     self->kind == THREADS ? key->title
						   : layout__title(view->model->layout, key));
		line__pad(line, STYLE_PLAIN, end);
	}
}

static const char *fold_mark(const struct item *item)
{
	return !item->can_open ? "  " : item->is_open ? "▾ " : "▸ ";
}

static void draw_row(const struct outline *self, const struct item *item, struct line *line)
{
	SCOPED(strbuf) cell = { 0 };

	for (size_t i = 0; i < self->widths.count; i++) {
		const struct sort_key *key = columns_of(self)->data[i];

		line__add(line, STYLE_FAINT, i ? "  " : fold_mark(item));

		size_t end = line->used + column_width(self, i, line);

		for (size_t event = 0; key->measure && event < self->group.count; event++) {
			cell.count = 0;

			double share = layout__format_measure(self->group.data[event], item->row,
							      key->measure, &cell);

			line__printf(line,
				     key->measure >= MEASURE_SAMPLES ? STYLE_PLAIN
								     : style__for_share(share),
				     "%*s", (int)self->widths.data[i], strbuf__str(&cell));
		}
		if (key->measure)
			continue;

		const char *text =
			listing__text(&self->listing, item->row,
				      (size_t)sort_keys__find(&set_of(self)->options->keys, key));
		const char *name = text__after(text, "[.] ") ?: text__after(text, "[k] ") ?: text;

		line__printf(line, STYLE_FAINT, "%.*s", (int)(name - text), text);
		line__add_name(line, STYLE_PLAIN, name, end - MIN(line->used, end));
		line__pad(line, STYLE_PLAIN, end);
	}
}

static void draw_node(const struct outline *self, const struct item *item, struct line *line)
{
	const struct call_node *node = call_tree__node(item->tree, item->node);
	const struct function *function = function_of(self, item);
	double total = share_of(self, item),
	       own = percent(node->self.period, self->group.data[0]->all.period);
	SCOPED(strbuf) label = { 0 };

	if (!has_table(self)) {
		line__printf(line, style__for_share(total), "%7.2f%% ", total);
		line__printf(line, style__for_share(own),
			     item->tree->order == CALLERS_FIRST ? "%7.2f%% " : "         ", own);
	}
	line__pad(line, STYLE_PLAIN, line->used + MIN(1 + INDENT * item->indent, line->width / 2));
	line__add(line, STYLE_FAINT, fold_mark(item));
	if (has_table(self))
		line__printf(line, style__for_share(total), "%6.2f%% ", total);
	if (!function) {
		line__add(line, STYLE_STRONG,
			  self->kind == TOP_DOWN	       ? "all"
			  : item->tree->order == CALLEES_FIRST ? "Callers"
							       : "Callees");
		return;
	}
	graph__format_node(item->tree, item->node, &label);
	line__add_name(line,
		       model__matches(self->base.model, function->name) ? STYLE_MATCH : STYLE_PLAIN,
		       strbuf__str(&label), line__left(line));
	if (line__left(line) > text__width(function->object->name) + 2 && !function->is_mark)
		line__printf(line, STYLE_FAINT, "  %s", function->object->name);
}

static void draw_line(struct view *view, size_t index, struct line *line)
{
	const struct outline *self = self_of(view);
	const struct item *item = &self->items.data[index];

	(item->row != NO_ID && item->node == CALL_TREE_ROOT ? draw_row : draw_node)(self, item,
										    line);
}

static const struct item *selected_item(struct view *view)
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
static void open_branch(struct outline *self, struct item item)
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
	const struct item *items = self_of(view)->items.data;
	u32 depth = items[view->cursor].depth;

	while (depth && items[view->cursor].depth >= depth)
		view->cursor--;
	return depth;
}

static bool handle_key(struct view *view, struct browser *browser, int key)
{
	struct outline *self = self_of(view);
	const struct item *item = selected_item(view);

	if (!item)
		return false;
	if (key == KEY_RETURN && self->kind == THREADS) {
		browser__zoom_to_thread(browser, outline_view__thread(view));
	} else if (key == KEY_RETURN && self->kind == NEIGHBOURS && function_of(self, item)) {
		browser__push(browser, neighbours_view__new(view->model, function_of(self, item)));
	} else if ((key == KEY_RETURN || key == '+') && item->can_open) {
		choose(self, item->id, !item->is_open);
	} else if (key == KEY_ARROW_RIGHT && item->can_open) {
		choose(self, item->id, true);
	} else if ((key == KEY_ARROW_LEFT || key == 'c') && item->is_open) {
		choose(self, item->id, false);
	} else if (key == KEY_ARROW_LEFT || key == 'c') {
		return go_to_parent(view);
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
	const struct item *item = selected_item(view);

	return item ? function_of(self_of(view), item) : NULL;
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

#define OPERATIONS(keys)                                                                        \
	{                                                                                       \
		keys, false, rebuild, prepare, draw_title, draw_heading, draw_line, handle_key, \
			function, delete                                                        \
	}

static const struct view_operations operations[] = {
	[FUNCTIONS] = OPERATIONS("Enter open  a annotate  b callers  / search  1-4 views"),
	[THREADS] = OPERATIONS("Enter zoom  + open  / search  1-4 views"),
	[TOP_DOWN] = OPERATIONS("Enter open  a annotate  b callers  / search  1-4 views"),
	[NEIGHBOURS] = OPERATIONS("Enter follow  + open  a annotate  Esc back"),
};

s32 outline_view__thread(struct view *view)
{
	bool is_table = view->operations == &operations[FUNCTIONS] ||
			view->operations == &operations[THREADS];
	const struct item *item = is_table ? selected_item(view) : NULL;
	const struct hist_set *set = item ? set_of(self_of(view)) : NULL;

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
