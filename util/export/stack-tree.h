#pragma once

#include "util/export/export.h"

struct stack_node {
	u32 parent; /* NO_ID in a root */
	u32 function;
};

/* Paths as a tree of functions, each node after its parent. All zeroes is empty. */
struct stack_tree {
	MAP(struct stack_node, bool) nodes;
	u32_vector last; /* the nodes of the path that was added last */
};

/* Returns the node of the path's innermost function. Fastest for paths that come in order. */
u32 stack_tree__add(struct stack_tree *tree, const struct export *export, struct id_list path);
void stack_tree__exit(struct stack_tree *tree);
