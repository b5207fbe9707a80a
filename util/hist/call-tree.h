/*
 * Call trees, grown on demand from pieces of paths. Only the nodes that a view shows are ever made,
 * so a threshold or a folded node saves the work beneath it.
 *
 * Most paths below a node run together for long stretches. So they are compared with the heaviest
 * once, and sorted by where they leave it. Each node along it then looks only at those that leave.
 */
#pragma once

#include "util/hist/hists.h"

enum call_order {
	CALLERS_FIRST, /* children are callees */
	CALLEES_FIRST, /* children are callers */
};

/* The part of one trace's path that lies below the root. */
struct path_tail {
	const u32 *first;
	u32 trace;
	u16 length;
	u16 shared; /* how many of its sites are those of the heaviest tail that it was compared
		       with */
};

struct call_node {
	u32 site; /* NO_ID in the root */
	u32 parent;
	u32 first_child, nr_children; /* heaviest first; valid once it is expanded */
	u32 first_tail, nr_tails;
	u16 depth; /* how many sites of each tail lie above its children */
	bool is_expanded;
	bool is_sorted; /* its tails are in the order of `shared` */
	struct weight total;
	struct weight self; /* of the paths that end here */
};

enum {
	CALL_TREE_ROOT
};

/* Node ids stay valid as the tree grows, but pointers to nodes do not. */
struct call_tree {
	const struct hist_set *set;
	const struct hists *hists;
	enum call_order order;
	bool by_line; /* else the sites of one function share a node */
	VECTOR(struct call_node) nodes;
	VECTOR(struct path_tail) tails, scratch;
	u32_vector starts;   /* by `shared`, while tails are sorted */
	u32_vector child_of; /* by function or site, while a node is expanded */
};

static inline void call_tree__init(struct call_tree *tree, const struct hist_set *set,
				   const struct hists *hists, enum call_order order, bool by_line)
{
	*tree = (struct call_tree){
		.set = set, .hists = hists, .order = order, .by_line = by_line
	};
}

/* Each of these empties the tree, and gives its root new paths. */

/* Every trace, whole. */
void call_tree__root_at_top(struct call_tree *tree);
/*
 * The graph that perf shows under a row: the whole paths of its own samples, and for the others
 * the part from the row onward.
 */
void call_tree__root_at_row(struct call_tree *tree, u32 row);
/* What lies beyond a function in every trace: its callees or its callers, by the order. */
void call_tree__root_at_function(struct call_tree *tree, u32 function);

const struct call_node *call_tree__expand(struct call_tree *tree, u32 id);
void call_tree__exit(struct call_tree *tree);

static inline const struct call_node *call_tree__node(const struct call_tree *tree, u32 node)
{
	return &tree->nodes.data[node];
}
