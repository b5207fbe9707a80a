/*
 * Paths merged into a tree of functions, each node after its parent. Unlike a call tree, it is
 * built whole, and it does not refer to the paths afterwards.
 */
#pragma once

#include "util/base/interner.h"
#include "util/base/map.h"

struct stack_node {
	u32 parent;   /* NO_ID in a root */
	u32 function; /* numbered as the tree's user likes */
};

/* All zeroes is empty. */
struct stack_tree {
	MAP(struct stack_node, bool) nodes;
	u32_vector last; /* the nodes of the path that was added last, from the outside in */
};

/* The site that lies `depth` steps in from a path's outer end. */
static inline u32 path__from_outside(struct id_list path, size_t depth)
{
	return path.data[path.count - 1 - depth];
}

/* That site's function. */
static inline u32 path__function_at(struct id_list path, size_t depth,
				    const u32_vector *function_of_site)
{
	return function_of_site->data[path__from_outside(path, depth)];
}

/*
 * Returns the node of the path's innermost function, or NO_ID if the path is empty. Fastest for
 * paths that come in order.
 */
u32 stack_tree__add(struct stack_tree *tree, struct id_list path,
		    const u32_vector *function_of_site);
void stack_tree__exit(struct stack_tree *tree);
