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
	vector__push(&tree->tails, { .first = site_at(tree, path, skipped),
				     .length = (u16)(path.count - skipped),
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

/* Sites with one key share a node. */
static u32 key_of(const struct call_tree *tree, u32 site)
{
	return tree->by_line ? site : names__site(tree->set->names, site)->function;
}

static u32 *child_slot(struct call_tree *tree, u32 site)
{
	return &tree->child_of.data[key_of(tree, site)];
}

static const u32 *site_in(const struct call_tree *tree, const struct path_tail *tail, size_t depth)
{
	return tree->order == CALLEES_FIRST ? tail->first + depth : tail->first - depth;
}

static struct weight weight_of(const struct call_tree *tree, const struct path_tail *tail)
{
	return tree->hists->traces.data[tail->trace].value;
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

static void prefetch_later(const struct call_tree *tree, const struct path_tail *tail,
			   const struct path_tail *end, size_t depth)
{
	const struct path_tail *later = tail + MIN(end - 1 - tail, (ptrdiff_t)PREFETCH_DISTANCE);

	prefetch(site_in(tree, later, depth));
	prefetch(&tree->hists->traces.data[later->trace]);
}

enum {
	NR_CANDIDATES = 64
};

/* Any tail would do, so a few are looked at. */
static struct path_tail pick_heavy_tail(const struct call_tree *tree, const struct call_node *node)
{
	const struct path_tail *tails = tree->tails.data + node->first_tail, *heaviest = tails;

	for (size_t i = 0; i < node->nr_tails; i += node->nr_tails / NR_CANDIDATES + 1)
		if (weight_of(tree, &tails[i]).period > weight_of(tree, heaviest).period)
			heaviest = &tails[i];
	return *heaviest;
}

static u16 count_shared(const struct call_tree *tree, const struct path_tail *a,
			const struct path_tail *b, u16 depth)
{
	ptrdiff_t step = tree->order == CALLEES_FIRST ? 1 : -1;
	u16 shorter = MIN(a->length, b->length);

	for (ptrdiff_t at = depth * step;
	     depth < shorter && (a->first[at] == b->first[at] ||
				 key_of(tree, a->first[at]) == key_of(tree, b->first[at]));
	     at += step)
		depth++;
	return depth;
}

static void sort_tails(struct call_tree *tree, const struct call_node *node)
{
	struct path_tail *tails = tree->tails.data + node->first_tail,
			 *end = tails + node->nr_tails;
	const struct path_tail heavy = pick_heavy_tail(tree, node);
	u32_vector *starts = &tree->starts;

	starts->count = tree->scratch.count = 0;
	vector__resize(starts, (size_t)(heavy.length - node->depth) + 2);
	for (struct path_tail *tail = tails; tail < end; tail++) {
		prefetch_later(tree, tail, end, node->depth);
		tail->shared = count_shared(tree, tail, &heavy, node->depth);
		starts->data[tail->shared - node->depth + 1]++;
	}
	for (size_t i = 1; i < starts->count; i++)
		starts->data[i] += starts->data[i - 1];
	vector__append(&tree->scratch, tails, node->nr_tails);
	vector__for_each(tail, &tree->scratch)
		tails[starts->data[tail->shared - node->depth]++] = *tail;
}

static struct call_node *add_child(struct call_tree *tree, u32 parent, const struct path_tail *tail)
{
	u16 depth = tree->nodes.data[parent].depth;

	return vector__push(
		&tree->nodes,
		{ .site = *site_in(tree, tail, depth), .parent = parent, .depth = depth + 1 });
}

static void make_children(struct call_tree *tree, u32 parent, size_t count)
{
	u16 depth = tree->nodes.data[parent].depth;
	const struct path_tail *tails = tree->tails.data + tree->nodes.data[parent].first_tail;

	for (const struct path_tail *tail = tails; tail < tails + count; tail++) {
		u32 *slot = child_slot(tree, *site_in(tree, tail, depth));

		prefetch_later(tree, tail, tails + count, depth);
		if (!*slot) {
			*slot = (u32)tree->nodes.count;
			add_child(tree, parent, tail);
		}

		struct call_node *child = &tree->nodes.data[*slot];

		weight__add(&child->total, weight_of(tree, tail));
		if (tail->length == child->depth)
			weight__add(&child->self, weight_of(tree, tail));
		else
			child->nr_tails++;
	}
}

/* Groups the parent's first tails by the child that they enter, and drops those that end there. */
static void partition_tails(struct call_tree *tree, const struct call_node *parent, size_t count)
{
	struct call_node *children = tree->nodes.data + parent->first_child;
	struct call_node *children_end = vector__last(&tree->nodes) + 1;
	u32 end = parent->first_tail;

	tree->scratch.count = 0;
	vector__append(&tree->scratch, tree->tails.data + parent->first_tail, count);
	for (struct call_node *child = children; child < children_end; child++)
		child->first_tail = end += child->nr_tails;
	vector__for_each(tail, &tree->scratch) {
		u32 child = *child_slot(tree, *site_in(tree, tail, parent->depth));

		if (tail->length > parent->depth + 1)
			tree->tails.data[--tree->nodes.data[child].first_tail] = *tail;
	}
	for (struct call_node *child = children; child < children_end; child++)
		*child_slot(tree, child->site) = 0;
}

/* The child along the heavy tail gets the weight that is left, and the tails from `skipped` on. */
static void add_heavy_child(struct call_tree *tree, u32 id, u32 skipped)
{
	const struct call_node parent = tree->nodes.data[id];
	struct path_tail *tails = tree->tails.data + parent.first_tail + skipped;
	struct path_tail *end = tails + (parent.nr_tails - skipped);
	struct call_node *child = add_child(tree, id, tails);
	struct weight others = parent.self;

	for (const struct call_node *other = tree->nodes.data + parent.first_child; other < child;
	     other++)
		weight__add(&others, other->total);
	child->total = (struct weight){ .period = parent.total.period - others.period,
					.samples = parent.total.samples - others.samples };
	for (struct path_tail *tail = tails; tail < end && tail->shared == child->depth; tail++) {
		if (tail->length == child->depth) {
			weight__add(&child->self, weight_of(tree, tail));
			*tail = *tails++;
		}
	}
	child->first_tail = (u32)(tails - tree->tails.data);
	child->nr_tails = (u32)(end - tails);
	child->is_sorted = true;
}

const struct call_node *call_tree__expand(struct call_tree *tree, u32 id)
{
	struct call_node *node = &tree->nodes.data[id];
	u32 first_child = (u32)tree->nodes.count, nr_leaving = 0;

	if (node->is_expanded || !node->nr_tails)
		return node;

	const struct path_tail *tails = tree->tails.data + node->first_tail;

	if (!node->is_sorted || tails[node->nr_tails - 1].shared == node->depth)
		sort_tails(tree, node);
	while (tails[nr_leaving].shared == node->depth)
		nr_leaving++;
	node->is_expanded = true;
	node->first_child = first_child;
	make_children(tree, id, nr_leaving);
	partition_tails(tree, &tree->nodes.data[id], nr_leaving);
	add_heavy_child(tree, id, nr_leaving);
	node = &tree->nodes.data[id];
	node->nr_children = (u32)tree->nodes.count - first_child;
	qsort_r(tree->nodes.data + first_child, node->nr_children, sizeof(*node), compare_nodes,
		(void *)tree->set->names);
	return node;
}

void call_tree__exit(struct call_tree *tree)
{
	vector__free(&tree->nodes);
	vector__free(&tree->tails);
	vector__free(&tree->scratch);
	vector__free(&tree->starts);
	vector__free(&tree->child_of);
}
