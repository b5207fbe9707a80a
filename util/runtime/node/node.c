/* node, and V8 in it: recognizing it, and mending the files that its flags make it write. */
#include "util/runtime/node/node.h"

#define FUNCTION_PREFIX "JS:"
/* perf puts an ELF header before each piece of code, and V8 adds its size to lines' addresses. */
#define LINE_BIAS 0x40

/* No build of V8 has less code. It may also map its builtins a second time, near its own code. */
#define SMALLEST_BUILD (8 * MIB)

static bool recognizes(const struct map_record *map)
{
	return map->length >= SMALLEST_BUILD;
}

static bool attach(struct runtime_process *process, const struct elf_file *library)
{
	struct v8_build build;

	if (!v8_build__read(&build, library))
		return false;

	struct node *node = process->state = NEW(struct node);

	*node = (struct node){ .build = build, .wasm.lock = PTHREAD_MUTEX_INITIALIZER };
	process->has_layout = build.is_known;
	process->layout = (struct script_layout){ .engine = ENGINE_V8, .v8 = build.layout };
	vector__for_each(segment, &library->segments) {
		if (segment->executable && segment->end - segment->start >= SMALLEST_BUILD) {
			process->layout.v8.text_start = process->bias + segment->address;
			process->layout.v8.text_size = segment->end - segment->start;
		}
	}
	process->failure = SCRIPT_UNKNOWN_VERSION;
	return true;
}

static void detach(struct runtime_process *process)
{
	struct node *node = process->state;

	node_functions__exit(&node->functions);
	wasm_modules__exit(&node->wasm);
	free(node);
}

static void add_function(struct runtime_process *process, u64 id, struct cursor description)
{
	struct node *node = process->state;

	node_functions__add(&node->functions, process, &node->build, id, description);
}

static bool retire_functions(struct runtime_process *process)
{
	struct node *node = process->state;

	return node_functions__retire(&node->functions);
}

/* A name is "JS:", a mark for the tier, and the function, its file, line and column. */
static void generalize_name(struct strbuf *name)
{
	const char *rest = text__after(strbuf__str(name), FUNCTION_PREFIX);

	if (!rest)
		return;
	if (*rest && strchr("*~^+", *rest))
		vector__splice(name, strlen(FUNCTION_PREFIX), 1, 0);
	for (int i = 0; i < 2; i++) {
		const char *colon = strrchr(strbuf__str(name), ':');

		if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")])
			name->count = (size_t)(colon - name->data);
	}
}

/* The script in "JS:*function /path/script.js:LINE:COLUMN", or NULL. */
static const char *script_in(const char *name, struct arena *arena)
{
	const char *start = strstr(name, " /") ?: strrchr(name, ' '), *end = strrchr(name, ':');

	end = start && end > start ? memrchr(start, ':', (size_t)(end - start)) : NULL;
	return end ? arena__strndup(arena, start + 1, (size_t)(end - start - 1)) : NULL;
}

/* The V8 of node 20 writes a few stray bytes in place of each line's file. */
static void mend_lines(struct jit_load *load, struct arena *arena)
{
	if (!load->lines.count || !text__after(load->name, FUNCTION_PREFIX))
		return;

	const char *script = script_in(load->name, arena);

	vector__for_each(line, &load->lines) {
		const char *file = line->line.file ?: "";

		line->start -= LINE_BIAS;
		if (!text__after(file, "node:") && !(strchr(file, '/') && strchr(file, '.')))
			line->line.file = script;
	}
}

const struct runtime runtime_node = {
	.name = "javascript",
	.title = "JavaScript",
	.recognizes = recognizes,
	.attach = attach,
	.detach = detach,
	.add_function = add_function,
	.retire_functions = retire_functions,
	.merge_frames = node__merge_frames,
	.find_trailer = node__find_trailer,
	.folds_host_frames = true,
	.mend_lines = mend_lines,
	.generalize_name = generalize_name,
	.own_file = "@(node|nodejs|libnode.so*)",
	.to_name_code = "start node with --perf-basic-prof",
};
