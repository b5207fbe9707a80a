#include "util/ui/browser/outline.h"

enum {
	WIDEST_KEY = 22,
	INDENT = 2
};

void outline__measure_columns(struct outline *self)
{
	self->widths.count = 0;
	vector__for_each(slot, outline__columns(self)) {
		const struct sort_key *key = *slot;
		size_t position = (size_t)sort_keys__find(&outline__set(self)->options->keys, key);
		size_t width =
			key->measure ? layout__figure_width(key->measure) : strlen(key->title);

		for (size_t i = 0; !key->measure && width < WIDEST_KEY && i < self->rows.count; i++)
			width = MAX(width, text__width(listing__text(
						   &self->listing, self->rows.data[i], position)));
		vector__push(&self->widths, (u32)MIN(width, WIDEST_KEY));
	}
}

void outline__draw_title(struct view *view, struct line *line)
{
	static const char *const titles[] = { "Functions", "Threads", "Top-down",
					      "Callers and callees of " };
	const struct outline *self = (const struct outline *)view;

	line__add(line, STYLE_BAR, titles[self->kind]);
	if (self->kind == FUNCTIONS && view->model->ranks_by_self)
		line__add(line, STYLE_BAR, " by Self");
	line__add_name(line, STYLE_BAR, self->subject_name ?: "", line->width / 3);
}

static size_t column_width(const struct outline *self, size_t index, const struct line *line)
{
	const struct sort_key *key = outline__columns(self)->data[index];

	if (key->measure)
		return self->widths.data[index] * self->group.count;
	return index + 1 == self->widths.count ? line__left(line)
					       : MIN(self->widths.data[index], line->width / 5);
}

void outline__draw_heading(struct view *view, struct line *line)
{
	const struct outline *self = (const struct outline *)view;

	if (!outline__has_table(self))
		line__add(line, STYLE_STRONG, "   Total     Self  Function");
	for (size_t i = 0; outline__has_table(self) && i < self->widths.count; i++) {
		const struct sort_key *key = outline__columns(self)->data[i];

		line__add(line, STYLE_STRONG, "  ");

		size_t width = column_width(self, i, line), end = line->used + width;

		line__printf(line, STYLE_STRONG, "%*.*s", key->measure ? (int)width : 0, (int)width,
			     self->kind == THREADS ? key->title
						   : layout__title(view->model->layout, key));
		line__pad(line, STYLE_PLAIN, end);
	}
}

static const char *fold_mark(const struct outline_item *item)
{
	return !item->can_open ? "  " : item->is_open ? "▾ " : "▸ ";
}

static void draw_figures(const struct outline *self, u32 row, size_t column, struct line *line)
{
	const struct sort_key *key = outline__columns(self)->data[column];

	vector__for_each(hists, &self->group) {
		SCOPED(strbuf) figure = { 0 };
		double share = layout__format_measure(*hists, row, key, &figure);

		line__printf(line,
			     measure__is_count(key->measure) ? STYLE_PLAIN
							     : style__for_share(share),
			     "%*s", (int)self->widths.data[column], strbuf__str(&figure));
	}
}

/* A row of a hierarchy shows only its last key: the others are in the rows above it. */
static void draw_key(const struct outline *self, u32 row, size_t column, struct line *line)
{
	const struct hist_set *set = outline__set(self);
	size_t position =
		(size_t)sort_keys__find(&set->options->keys, outline__columns(self)->data[column]);
	size_t end = line->used + column_width(self, column, line);
	bool is_repeated = set->options->hierarchy && position + 1 < hist_set__depth(set, row);
	const char *text = is_repeated ? "" : listing__text(&self->listing, row, position);
	const char *name = text__after(text, "[.] ") ?: text__after(text, "[k] ") ?: text;

	line__printf(line, STYLE_FAINT, "%.*s", (int)(name - text), text);
	line__add_name(line, STYLE_PLAIN, name, end - MIN(line->used, end));
	if (column + 1 < self->widths.count)
		line__pad(line, STYLE_PLAIN, end);
}

static const struct call_path *heaviest_path(struct outline *self, u32 row)
{
	AUTO_VECTOR call_paths paths = { 0 };

	if (map__find(&self->heaviest_paths, row))
		return map__find(&self->heaviest_paths, row);
	if (!self->finder.set)
		path_finder__init(&self->finder, outline__set(self), self->group.data[0]);
	path_finder__find(&self->finder, row, &paths);
	*map__at(&self->heaviest_paths, row) =
		paths.count ? paths.data[0] : (struct call_path){ 0 };
	return map__find(&self->heaviest_paths, row);
}

/* If the path has only a part of the row's Self, it says which. */
static void draw_path(struct outline *self, u32 row, struct line *line)
{
	const struct call_path *path = heaviest_path(self, row);
	double share = percent(path->period, hists__measure(self->group.data[0], row,
							    sort_key__named("overhead")));
	SCOPED(strbuf) text = { 0 };

	if (path->count && share < 99.5)
		strbuf__printf(&text, " %.0f%%", share);
	call_path__format(path, outline__set(self)->names, "←",
			  line__left(line) - MIN(line__left(line), 1 + text.count), &text);
	line__printf(line, STYLE_FAINT, " %s", strbuf__str(&text));
}

static void draw_row(struct outline *self, const struct outline_item *item, struct line *line)
{
	for (size_t column = 0; column < self->widths.count; column++) {
		line__add(line, STYLE_FAINT, column ? "  " : fold_mark(item));
		(outline__columns(self)->data[column]->measure ? draw_figures : draw_key)(
			self, item->row, column, line);
	}
	if (self->kind == FUNCTIONS && layout__is_overview(self->base.model->layout) &&
	    !item->is_open)
		draw_path(self, item->row, line);
}

/* As in perf, a row's tree starts both at the row and at the outer ends of its own samples. */
static const char *explain_branch(const struct outline *self, const struct outline_item *item)
{
	const struct call_tree *tree = item->tree;
	const struct function *of_row =
		outline__function(self, &(struct outline_item){ .row = item->row });

	if (!of_row || tree->order != CALLERS_FIRST ||
	    call_tree__node(tree, item->node)->parent != CALL_TREE_ROOT ||
	    call_tree__node(tree, CALL_TREE_ROOT)->nr_children < 2)
		return NULL;
	return of_row == outline__function(self, item) ? "(what it calls)"
						       : "(the way to its Self)";
}

static void draw_node(const struct outline *self, const struct outline_item *item,
		      struct line *line)
{
	const struct call_node *node = call_tree__node(item->tree, item->node);
	const struct function *function = outline__function(self, item);
	double total = outline__share(self, item),
	       own = percent(node->self.period, self->group.data[0]->all.period);
	SCOPED(strbuf) label = { 0 };

	if (!outline__has_table(self)) {
		line__printf(line, style__for_share(total), "%7.2f%% ", total);
		line__printf(line, style__for_share(own),
			     item->tree->order == CALLERS_FIRST ? "%7.2f%% " : "         ", own);
	}
	line__pad(line, STYLE_PLAIN, line->used + MIN(1 + INDENT * item->indent, line->width / 2));
	line__add(line, STYLE_FAINT, fold_mark(item));
	if (outline__has_table(self))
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

	const char *remark = explain_branch(self, item)
				     ?: function->is_mark ? ""
							  : function->object->name;

	if (line__left(line) > text__width(remark) + 2)
		line__printf(line, STYLE_FAINT, "  %s", remark);
}

void outline__draw_line(struct view *view, size_t index, struct line *line)
{
	struct outline *self = (struct outline *)view;
	const struct outline_item *item = &self->items.data[index];

	if (item->row != NO_ID && item->node == CALL_TREE_ROOT)
		draw_row(self, item, line);
	else
		draw_node(self, item, line);
}
