#include "util/ui/browser/outline.h"

#define LARGE_BRANCH_PERCENT 20

static bool has_key(const struct hist_set *set, u32 row, const char *name)
{
	return (size_t)sort_keys__find(&set->options->keys, sort_key__named(name)) <
	       hist_set__depth(set, row);
}

const struct function *outline__function(const struct outline *self,
					 const struct outline_item *item)
{
	const struct hist_set *set = outline__set(self);

	if (item->node != CALL_TREE_ROOT)
		return names__function_at(set->names,
					  call_tree__node(item->tree, item->node)->site);
	return item->row != NO_ID && (has_key(set, item->row, "sym") ||
				      has_key(set, item->row, "srcline"))
		       ? hist_set__function(set, item->row)
		       : NULL;
}

double outline__share(const struct outline *self, const struct outline_item *item)
{
	const struct hists *hists = self->group.data[0];

	return percent(item->tree ? call_tree__node(item->tree, item->node)->total.period
				  : hists__total_period(hists, item->row),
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
	call_tree__init(*tree, outline__set(self), self->group.data[0], order,
			layout->options->graph.by_line);
	if (outline__has_table(self))
		call_tree__root_at_row(*tree, root);
	else if (self->kind == TOP_DOWN)
		call_tree__root_at_top(*tree);
	else
		call_tree__root_at_function(*tree,
					    model__find_function(self->base.model, self->subject));
	return *tree;
}

/*
 * A node starts open if it continues a chain that holds most of the weight, or is a large branch.
 */
static bool starts_open(const struct outline *self, const struct call_node *parent,
			const struct outline_item *item)
{
	u64 period = call_tree__node(item->tree, item->node)->total.period;

	/* The callers view opens inlined wrappers, to show the real callers behind them. */
	if (self->kind == NEIGHBOURS)
		return item->tree->order == CALLEES_FIRST &&
		       outline__function(self, item)->is_inlined;
	return (parent->nr_children == 1 && 2 * period >= parent->total.period) ||
	       (self->kind == TOP_DOWN && outline__share(self, item) >= LARGE_BRANCH_PERCENT);
}

/* `usually` applies unless the user has opened or closed the item. */
static bool is_open(const struct outline *self, const struct outline_item *item, bool usually)
{
	const bool *chosen = map__find(&self->chosen, item->id);
	double threshold = self->base.model->layout->options->graph.threshold;

	return item->can_open &&
	       (chosen ? *chosen
		       : usually || (self->opens_all && outline__share(self, item) >= threshold));
}

static identity node_identity(const struct outline *self, identity parent,
			      const struct outline_item *item)
{
	const struct call_tree *tree = item->tree;
	u32 site = call_tree__node(tree, item->node)->site;
	u64 parts[] = { parent, function__identity(outline__function(self, item)),
			tree->by_line ? names__site(tree->set->names, site)->line : 0 };

	return XXH3_64bits(parts, sizeof(parts));
}

static void list_below(const struct outline *self, const struct outline_item *item,
		       outline_items *items)
{
	const struct call_node node = *call_tree__expand(item->tree, item->node);
	/* A chain with no fork is neither indented nor opened step by step. */
	bool is_chain = node.nr_children == 1 && item->node != CALL_TREE_ROOT;

	for (u32 id = node.first_child; id < node.first_child + node.nr_children; id++) {
		struct outline_item below = {
			.root = item->root,
			.tree = item->tree,
			.row = item->row,
			.node = id,
			.depth = item->depth + 1,
			.indent = item->indent + !is_chain,
			.can_open = call_tree__node(item->tree, id)->nr_tails > 0,
		};

		below.id = node_identity(self, item->id, &below);
		below.is_open = is_open(self, &below, starts_open(self, &node, &below));
		vector__push(items, below);
		if (below.is_open)
			list_below(self, &below, items);
	}
}

void outline__unfold(struct outline *self, size_t index)
{
	struct outline_item *item = &self->items.data[index];
	AUTO_VECTOR outline_items below = { 0 };

	if (!item->is_pending)
		return;
	item->is_pending = false;
	item->tree = item->tree ?: tree_for(self, item->row);
	list_below(self, item, &below);
	if (below.count)
		memcpy(vector__splice(&self->items, index + 1, 0, below.count), below.data,
		       below.count * sizeof(*below.data));
	self->base.count = self->items.count;
	if (index < self->base.cursor) {
		self->base.cursor += below.count;
		self->base.top += below.count;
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

static void list_rows(struct outline *self)
{
	const struct hist_set *set = outline__set(self);
	u32 deepest_shown = 0;

	vector__for_each(row, &self->rows) {
		bool is_leaf = hist_set__is_leaf(set, *row);
		struct outline_item item = {
			.row = *row,
			.depth = set->options->hierarchy ? (u32)hist_set__depth(set, *row) - 1 : 0,
			.can_open = !is_leaf || set->options->graphs,
		};

		if (item.depth > deepest_shown)
			continue;
		item.id = item.root = row_identity(self, *row);
		item.is_open =
			is_open(self, &item,
				!is_leaf && (*self->base.model->search ||
					     outline__share(self, &item) >= LARGE_BRANCH_PERCENT));
		item.is_pending = item.is_open && is_leaf;
		deepest_shown = item.depth + item.is_open;
		vector__push(&self->items, item);
	}
}

static void list_trees(struct outline *self)
{
	for (u32 index = 0; index < (self->kind == NEIGHBOURS ? 2 : 1); index++) {
		struct outline_item root = { .id = index + 1,
					     .root = index + 1,
					     .tree = tree_for(self, index),
					     .row = NO_ID,
					     .can_open = true };

		root.is_open = root.is_pending = is_open(self, &root, true);
		vector__push(&self->items, root);
	}
}

/* The index of the first such item from `start` on, or else `start`. */
static size_t find_item(const struct outline *self, size_t start, identity id)
{
	for (size_t i = start; i < self->items.count; i++)
		if (self->items.data[i].id == id)
			return i;
	return start;
}

void outline__relist(struct outline *self)
{
	struct view *view = &self->base;
	size_t height = view->cursor - MIN(view->top, view->cursor);

	self->items.count = 0;
	(outline__has_table(self) ? list_rows : list_trees)(self);
	view->count = self->items.count;
	view->cursor = find_item(self, 0, self->selected_root);
	if (view->count)
		outline__unfold(self, view->cursor);
	view->cursor = find_item(self, view->cursor, self->selected);
	view->top = view->cursor - MIN(view->cursor, height);
}
