/* A flame graph, hanging from the top: each line is one depth of the call tree. */
#include "util/ui/browser/view.h"

struct box {
	u32 node;
	u32 from, to; /* columns */
	double start;
};

typedef VECTOR(struct box) level;

struct flame {
	struct view base;
	struct call_tree tree;
	bool is_inverted;
	u32 selected, zoomed;	    /* nodes */
	u64_vector selection, zoom; /* the paths to those nodes, as identities */
	VECTOR(level) levels;
	double matched_percent;
};

static struct flame *self_of(struct view *view)
{
	return (struct flame *)view;
}

static const struct function *function_at(const struct flame *self, u32 node)
{
	return node == CALL_TREE_ROOT
		       ? NULL
		       : names__function_at(self->tree.set->names,
					    call_tree__node(&self->tree, node)->site);
}

static size_t remember(const struct flame *self, u32 node, u64_vector *path)
{
	path->count = 0;
	for (; node != CALL_TREE_ROOT; node = call_tree__node(&self->tree, node)->parent)
		*vector__splice(path, 0, 0, 1) = function__identity(function_at(self, node));
	return path->count;
}

/* Returns the deepest node of a saved path that is still in the tree. */
static u32 recall(struct flame *self, const u64_vector *path)
{
	u32 node = CALL_TREE_ROOT;

	vector__for_each(step, path) {
		const struct call_node *parent = call_tree__expand(&self->tree, node);
		u32 child = parent->first_child, end = child + parent->nr_children;

		while (child < end && function__identity(function_at(self, child)) != *step)
			child++;
		if (child == end)
			break;
		node = child;
	}
	return node;
}

static void select_node(struct flame *self, u32 node)
{
	self->selected = node;
	self->base.cursor = remember(self, node, &self->selection);
}

static void measure_matches(struct flame *self)
{
	const struct model *model = self->base.model;
	const struct names *names = model->set->names;
	AUTO_VECTOR VECTOR(bool) matches = { 0 };
	u64 period = 0;

	vector__for_each(site, &names->sites)
		vector__push(
			&matches,
			model__matches(model, names__function(names, site->key.function)->name));
	vector__for_each(trace, &self->tree.hists->traces) {
		struct id_list path = hist_set__path(model->set, &trace->key);
		size_t i = 0;

		while (i < path.count && !matches.data[path.data[i]])
			i++;
		period += i < path.count ? trace->value.period : 0;
	}
	self->matched_percent = percent(period, self->tree.hists->all.period);
}

static void rebuild(struct view *view)
{
	struct flame *self = self_of(view);

	call_tree__exit(&self->tree);
	call_tree__init(&self->tree, view->model->set, view->model->shown.data[0],
			self->is_inverted ? CALLEES_FIRST : CALLERS_FIRST, false);
	call_tree__root_at_top(&self->tree);
	self->zoomed = recall(self, &self->zoom);
	select_node(self, recall(self, &self->selection));
	view->count = view->cursor + 1;
	if (*view->model->search)
		measure_matches(self);
}

static void clear_levels(struct flame *self)
{
	vector__for_each(boxes, &self->levels)
		vector__free(boxes);
	self->levels.count = 0;
}

static void add_children(struct flame *self, struct box parent, double columns_per_event,
			 level *below)
{
	const struct call_node *node = call_tree__expand(&self->tree, parent.node);
	double start = parent.start;

	for (u32 child = node->first_child; child < node->first_child + node->nr_children;
	     child++) {
		double width = (double)call_tree__node(&self->tree, child)->total.period *
			       columns_per_event;

		if (width < 1)
			break;
		vector__push(below, { .node = child,
				      .from = (u32)(start + 0.5),
				      .to = (u32)(start + width + 0.5),
				      .start = start });
		start += width;
	}
}

static void prepare(struct view *view, size_t height, size_t width)
{
	struct flame *self = self_of(view);
	double columns_per_event =
		(double)width /
		(double)MAX(call_tree__node(&self->tree, self->zoomed)->total.period, 1);

	clear_levels(self);
	for (u32 node = self->zoomed; node != NO_ID;
	     node = call_tree__node(&self->tree, node)->parent) {
		level *boxes = vector__splice(&self->levels, 0, 0, 1);

		*boxes = (level){ 0 };
		vector__push(boxes, { .node = node, .from = 0, .to = (u32)width, .start = 0 });
	}
	while (self->levels.count <= view->cursor + height) {
		level below = { 0 };

		vector__for_each(box, vector__last(&self->levels))
			add_children(self, *box, columns_per_event, &below);
		if (!below.count)
			break;
		vector__push(&self->levels, below);
	}
	view->count = self->levels.count;
}

static void draw_title(struct view *view, struct line *line)
{
	line__add(line, STYLE_BAR,
		  self_of(view)->is_inverted ? "Flame graph, inverted" : "Flame graph");
	if (*view->model->search)
		line__printf(line, STYLE_BAR, " · %.2f%% match", self_of(view)->matched_percent);
}

static void draw_heading(struct view *view, struct line *line)
{
	const struct flame *self = self_of(view);
	const struct call_node *node = call_tree__node(&self->tree, self->selected);
	const struct function *function = function_at(self, self->selected);
	u64 all = self->tree.hists->all.period;

	line__printf(line, STYLE_STRONG, " %.2f%% ", percent(node->total.period, all));
	line__printf(line, STYLE_PLAIN, "(self %.2f%%)  ", percent(node->self.period, all));
	line__add_name(line, STYLE_STRONG, function ? function->name : "all", line__left(line));
	line__printf(line, STYLE_FAINT, "  %s", function ? function->object->name : "");
}

static enum style style_of(const struct flame *self, u32 node)
{
	const struct function *function = function_at(self, node);

	if (node == self->selected)
		return STYLE_SELECTED;
	if (function && model__matches(self->base.model, function->name))
		return STYLE_MATCH;
	if (function && object__is_kernel(function->object))
		return STYLE_KERNEL_FLAME;
	return STYLE_FLAME + (function ? function__identity(function) % NR_FLAME_SHADES : 0);
}

static void draw_line(struct view *view, size_t index, struct line *line)
{
	const struct flame *self = self_of(view);

	vector__for_each(box, &self->levels.data[index]) {
		const struct function *function = function_at(self, box->node);
		enum style style = style_of(self, box->node);

		line__pad(line, STYLE_PLAIN, box->from);
		line__add(line, style, "▏");
		if (box->to > line->used + 2)
			line__add_name(line, style, function ? function->name : "all",
				       box->to - line->used);
		while (!view->model->has_colour && line->used < MIN(box->to, line->width))
			line__add(line, style, "─");
		line__pad(line, style, box->to);
	}
}

static void move_sideways(struct flame *self, int step)
{
	const level *boxes = &self->levels.data[MIN(self->base.cursor, self->levels.count - 1)];

	for (size_t i = 0; i < boxes->count; i++) {
		if (boxes->data[i].node == self->selected && i + (size_t)step < boxes->count) {
			select_node(self, boxes->data[i + (size_t)step].node);
			return;
		}
	}
}

static void move_down(struct flame *self)
{
	for (size_t i = 0; self->base.cursor + 1 < self->levels.count &&
			   i < self->levels.data[self->base.cursor + 1].count;
	     i++) {
		u32 node = self->levels.data[self->base.cursor + 1].data[i].node;

		if (call_tree__node(&self->tree, node)->parent == self->selected) {
			select_node(self, node);
			return;
		}
	}
}

static void zoom_to(struct flame *self, u32 node)
{
	self->zoomed = node;
	remember(self, node, &self->zoom);
}

static bool handle_key(struct view *view, struct browser *browser, int key)
{
	struct flame *self = self_of(view);

	switch (key) {
	case KEY_ARROW_UP:
	case KEY_WHEEL_UP:
	case KEY_PAGE_UP:
		if (self->selected != CALL_TREE_ROOT)
			select_node(self, call_tree__node(&self->tree, self->selected)->parent);
		return true;
	case KEY_ARROW_DOWN:
	case KEY_WHEEL_DOWN:
	case KEY_PAGE_DOWN:
	case KEY_TO_END:
		move_down(self);
		return true;
	case KEY_TO_START:
		select_node(self, CALL_TREE_ROOT);
		return true;
	case KEY_ARROW_LEFT:
	case KEY_ARROW_RIGHT:
		move_sideways(self, key == KEY_ARROW_LEFT ? -1 : 1);
		return true;
	case KEY_RETURN:
		zoom_to(self, self->selected);
		return true;
	case 'i':
		self->is_inverted = !self->is_inverted;
		self->selection.count = self->zoom.count = 0;
		rebuild(view);
		return true;
	case KEY_ESCAPE:
	case KEY_ERASE:
		if (self->zoomed == CALL_TREE_ROOT)
			return false;
		select_node(self, self->zoomed);
		zoom_to(self, CALL_TREE_ROOT);
		return true;
	default:
		return false;
	}
}

static const struct function *function(struct view *view)
{
	return function_at(self_of(view), self_of(view)->selected);
}

static void release(struct view *view)
{
	struct flame *self = self_of(view);

	clear_levels(self);
	vector__free(&self->levels);
	vector__free(&self->selection);
	vector__free(&self->zoom);
	call_tree__exit(&self->tree);
	free(self);
}

struct view *flame_view__new(struct model *model)
{
	static const struct view_operations operations = {
		.keys = "Enter zoom  Esc out  i invert  / search  1-4 views",
		.marks_its_own_selection = true,
		.titled_events = TITLED_FIRST,
		.rebuild = rebuild,
		.prepare = prepare,
		.draw_title = draw_title,
		.draw_heading = draw_heading,
		.draw_line = draw_line,
		.handle_key = handle_key,
		.function = function,
		.release = release,
	};
	struct flame *self = NEW(struct flame);

	self->base = (struct view){ .operations = &operations, .model = model };
	return &self->base;
}
