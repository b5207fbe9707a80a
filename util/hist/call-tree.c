#include "util/hist/call-tree.h"

static void clear(struct call_tree *tree)
{
	const struct names *names = tree->set->names;

	tree->nodes.count = tree->tails.count = 0;
	vector__push(&tree->nodes, { .site = NO_ID, .parent = NO_ID });
	vector__resize(&tree->child_of,
		       tree->by_line ? names->sites.count : names->functions.count);
}

static struct id_list path_of(const struct call_tree *tree, u32 trace)
{
	return hist_set__path(tree->set, &tree->hists->traces.data[trace].key);
}

/* The site that comes `step` steps along a path, in the tree's order. */
static const u32 *site_at(const struct call_tree *tree, struct id_list path, size_t step)
{
	return tree->order == CALLEES_FIRST ? path.data + step : path.data + path.count - 1 - step;
}

static void add_tail(struct call_tree *tree, u32 trace, size_t skipped)
{
	struct id_list path = path_of(tree, trace);
	struct call_node *root = &tree->nodes.data[CALL_TREE_ROOT];
	struct weight weight = tree->hists->traces.data[trace].value;

	weight__add(&root->total, weight);
	if (skipped == path.count) {
		weight__add(&root->self, weight);
		return;
	}
	vector__push(&tree->tails, { .next = site_at(tree, path, skipped),
				     .length = (u32)(path.count - skipped),
				     .trace = trace });
	root->nr_tails++;
}

void call_tree__root_at_top(struct call_tree *tree)
{
	clear(tree);
	for (u32 trace = 0; trace < tree->hists->traces.count; trace++)
		add_tail(tree, trace, 0);
}

void call_tree__root_at_row(struct call_tree *tree, u32 row)
{
	clear(tree);
	if (row >= tree->hists->graphs.count)
		return;
	vector__for_each(at, &tree->hists->graphs.data[row])
		add_tail(tree, at->trace,
			 tree->order == CALLEES_FIRST
				 ? at->innermost
				 : path_of(tree, at->trace).count - 1 - at->outermost);
}

void call_tree__root_at_function(struct call_tree *tree, u32 function)
{
	clear(tree);
	for (u32 trace = 0; trace < tree->hists->traces.count; trace++) {
		struct id_list path = path_of(tree, trace);

		for (size_t step = 0; step < path.count; step++) {
			if (names__site(tree->set->names, *site_at(tree, path, step))->function ==
			    function) {
				add_tail(tree, trace, step + 1);
				break;
			}
		}
	}
}

static u32 *child_slot(struct call_tree *tree, u32 site)
{
	return &tree->child_of
			.data[tree->by_line ? site : names__site(tree->set->names, site)->function];
}

static int compare_nodes(const void *first, const void *second, void *context)
{
	const struct call_node *a = first, *b = second;
	const struct names *names = context;

	if (a->total.period != b->total.period)
		return COMPARE(b->total.period, a->total.period);

	const struct site *site_a = names__site(names, a->site),
			  *site_b = names__site(names, b->site);
	const struct function *of_a = names__function(names, site_a->function),
			      *of_b = names__function(names, site_b->function);

	return strcmp(of_a->name, of_b->name) ?: COMPARE(of_a->is_inlined, of_b->is_inlined) ?:
	       COMPARE(of_a->object->id, of_b->object->id) ?: COMPARE(of_a->start, of_b->start) ?:
	       COMPARE(site_a->line, site_b->line);
}

/* Tails point all over memory, so each would be a cache miss when its turn comes. */
enum {
	PREFETCH_DISTANCE = 16
};

static void make_children(struct call_tree *tree, u32 parent, const struct path_tail *tails,
			  size_t count)
{
	for (const struct path_tail *tail = tails; tail < tails + count; tail++) {
		const struct path_tail *later =
			tail + MIN(tails + count - 1 - tail, (ptrdiff_t)PREFETCH_DISTANCE);
		u32 *slot = child_slot(tree, *tail->next);

		__builtin_prefetch(later->next);
		__builtin_prefetch(&tree->hists->traces.data[later->trace]);
		if (!*slot) {
			*slot = (u32)tree->nodes.count;
			vector__push(&tree->nodes, { .site = *tail->next, .parent = parent });
		}

		struct call_node *child = &tree->nodes.data[*slot];
		struct weight weight = tree->hists->traces.data[tail->trace].value;

		weight__add(&child->total, weight);
		if (tail->length == 1)
			weight__add(&child->self, weight);
		else
			child->nr_tails++;
	}
}

/* Advances each of the parent's tails by one site, and groups them by the child that they enter. */
static void partition_tails(struct call_tree *tree, const struct call_node *parent)
{
	struct call_node *children = tree->nodes.data + parent->first_child;
	ptrdiff_t step = tree->order == CALLEES_FIRST ? 1 : -1;
	u32 end = parent->first_tail;

	tree->scratch.count = 0;
	vector__append(&tree->scratch, tree->tails.data + parent->first_tail, parent->nr_tails);
	for (u32 i = 0; i < parent->nr_children; i++)
		children[i].first_tail = end += children[i].nr_tails;
	vector__for_each(tail, &tree->scratch)
		if (tail->length > 1)
			tree->tails.data[--tree->nodes.data[*child_slot(tree, *tail->next)]
						   .first_tail] =
				(struct path_tail){ .next = tail->next + step,
						    .length = tail->length - 1,
						    .trace = tail->trace };
	for (u32 i = 0; i < parent->nr_children; i++)
		*child_slot(tree, children[i].site) = 0;
}

const struct call_node *call_tree__expand(struct call_tree *tree, u32 id)
{
	struct call_node *node = &tree->nodes.data[id];
	u32 first_child = (u32)tree->nodes.count;

	if (node->is_expanded || !node->nr_tails)
		return node;
	make_children(tree, id, tree->tails.data + node->first_tail, node->nr_tails);
	node = &tree->nodes.data[id];
	node->is_expanded = true;
	node->first_child = first_child;
	node->nr_children = (u32)tree->nodes.count - first_child;
	partition_tails(tree, node);
	qsort_r(tree->nodes.data + first_child, node->nr_children, sizeof(*node), compare_nodes,
		(void *)tree->set->names);
	return node;
}

void call_tree__exit(struct call_tree *tree)
{
	vector__free(&tree->nodes);
	vector__free(&tree->tails);
	vector__free(&tree->scratch);
	vector__free(&tree->child_of);
}
