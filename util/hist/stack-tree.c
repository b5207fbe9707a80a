#include "util/hist/stack-tree.h"

u32 stack_tree__add(struct stack_tree *tree, struct id_list path,
		    const u32_vector *function_of_site)
{
	size_t depth = 0;

	while (depth < MIN(path.count, tree->last.count) &&
	       tree->nodes.data[tree->last.data[depth]].key.function ==
		       path__function_at(path, depth, function_of_site))
		depth++;

	u32 node = depth ? tree->last.data[depth - 1] : NO_ID;

	for (tree->last.count = depth; depth < path.count; depth++) {
		node = map__intern(&tree->nodes, { .parent = node,
						   .function = path__function_at(
							   path, depth, function_of_site) });
		vector__push(&tree->last, node);
	}
	return node;
}

void stack_tree__exit(struct stack_tree *tree)
{
	map__free(&tree->nodes);
	vector__free(&tree->last);
}
