#include "util/export/stack-tree.h"

u32 stack_tree__add(struct stack_tree *tree, const struct export *export, struct id_list path)
{
	size_t depth = 0;

	while (depth < MIN(path.count, tree->last.count) &&
	       tree->nodes.data[tree->last.data[depth]].key.function ==
		       export__function_of(export, path__from_outside(path, depth)))
		depth++;
	for (tree->last.count = depth; depth < path.count; depth++) {
		struct stack_node node = { depth ? tree->last.data[depth - 1] : NO_ID,
					   export__function_of(export,
							       path__from_outside(path, depth)) };

		vector__push(&tree->last, map__intern(&tree->nodes, node));
	}
	return *vector__last(&tree->last);
}

void stack_tree__exit(struct stack_tree *tree)
{
	map__free(&tree->nodes);
	vector__free(&tree->last);
}
