/* One line per stack: "command;outermost;...;innermost weight". */
#include "util/export/export.h"

#include "util/hist/stack-tree.h"

struct folded_stack {
	const char *comm;
	u64 node;
};

static void add_name(struct strbuf *out, const char *name)
{
	size_t start = out->count;

	strbuf__puts(out, name);
	for (char *c = out->data + start;
	     (c = memchr(c, ';', (size_t)(out->data + out->count - c)));)
		*c = ':';
}

static void write_folded(struct export *export)
{
	SCOPED(stack_tree) tree = { 0 };
	AUTO_MAP MAP(struct folded_stack, u64) stacks = { 0 };
	AUTO_VECTOR u32_vector functions = { 0 };

	vector__for_each(trace, &export->traces) {
		if (trace->table != export->table)
			continue;

		u32 node = stack_tree__add(&tree, trace->path, &export->function_of_site);

		*map__at(&stacks, { .comm = export->threads.data[trace->thread].comm,
				    .node = node }) += trace->weight.period;
	}
	vector__for_each(stack, &stacks) {
		for (u32 node = (u32)stack->key.node; node != NO_ID;
		     node = tree.nodes.data[node].key.parent)
			vector__push(&functions, tree.nodes.data[node].key.function);
		add_name(&export->out, stack->key.comm);
		while (functions.count) {
			strbuf__putc(&export->out, ';');
			add_name(&export->out,
				 names__function(export->names, functions.data[--functions.count])
					 ->name);
		}
		strbuf__printf(&export->out, " %" PRIu64 "\n", stack->value);
		export__flush_if_full(export);
	}
}

const struct export_format format_folded = { .name = "folded",
					     .usual_path = "-",
					     .write = write_folded };
