/*
 * The memory of a node process whose script has inner() inlined into outer(), which main() calls.
 */
#pragma once

#include "util/runtime/node/node.h"
#include "util/runtime/script-walk.h"

#define SOURCE \
	"function main() {\n outer();\n}\nfunction outer() {\n inner();\n}\nfunction inner() {\n}"
#define INTEGER(value) ((u64)(value) << 32)
#define POSITION(text, inlining) \
	((u64)(inlining) << 31 | (u64)(strstr(SOURCE, text) - SOURCE + 1) << 1)
#define OBJECT(type, ...)                                       \
	add_object(process, type, (const u64[]){ __VA_ARGS__ }, \
		   sizeof((const u64[]){ __VA_ARGS__ }))

enum {
	BASE = 0x100000,
	MEMORY_SIZE = 4096,
	STACK = BASE + 3072,
	CODE_SIZE = 64,
	INLINED_FROM = 16,
	EXITS_FROM = 48,
};

enum instance_type {
	STRING = V8_ONE_BYTE,
	CONS = V8_ONE_BYTE | V8_CONS,
	HEADER = V8_FIRST_NONSTRING,
	SCRIPT,
	SCOPE,
	BYTECODE,
	BYTES,
	OTHER,
};

static const struct v8_layout layout = {
	.isolate_self = 24,
	.exit_frame = 32,
	.entry_sp = 40,
	.c_call_fp = 48,
	.c_call_pc = 56,
	.function_shared = 8,
	.shared_scope = 8,
	.shared_script = 16,
	.shared_number = 24,
	.scope_start = 8,
	.scope_names = 32,
	.bytecode_positions = 16,
	.bytecode_start = 24,
	.header_size = 64,
	.code_data = 8,
	.code_positions = 16,
	.code_flags = 24,
	.code_size = 32,
	.data_literals = 32,
	.data_number = 40,
	.data_shared = 48,
	.data_inlining = 56,
	.header_type = HEADER,
	.script_type = SCRIPT,
	.scope_type = SCOPE,
	.bytecode_type = BYTECODE,
	.bytes_type = BYTES,
	.trusted_bytes_type = BYTES,
	.debug_info_type = OTHER + 1,
	.regexp_kind = 3,
	.baseline_kind = 10,
};

struct process {
	struct script_walk walk;
	u64 memory[MEMORY_SIZE / sizeof(u64)];
	u64 end;	    /* of the heap */
	u64 code, function; /* of outer() */
	MAP(u64, u64) notes;
	struct runtime_process runtime;
	struct readings readings;
};

static bool read_memory(const struct process *process, u64 address, void *buffer, size_t size)
{
	bool is_mapped = address - BASE <= MEMORY_SIZE && size <= MEMORY_SIZE - (address - BASE);

	if (is_mapped)
		memcpy(buffer, (const u8 *)process->memory + (address - BASE), size);
	return is_mapped;
}

static bool script_walk__read(struct script_walk *walk, u64 address, void *buffer, u32 size)
{
	memset(buffer, 0, size);
	return read_memory((struct process *)walk, address, buffer, size);
}

static bool script_walk__emit(void *output, const struct reading *reading, u32 size)
{
	struct process *process = output;
	struct cursor bytes = cursor__over(reading + 1, reading->size);

	if (reading->kind == READING_FUNCTION)
		runtime_node.add_function(&process->runtime, reading->value, bytes);
	readings__add(&process->readings, reading, bytes);
	return true;
}

static u64 script_walk__recall(struct script_walk *walk, u64 key)
{
	return *map__at(&((struct process *)walk)->notes, key);
}

static void script_walk__remember(struct script_walk *walk, u64 key, u64 value)
{
	*map__at(&((struct process *)walk)->notes, key) = value;
}

static u64 *word_at(struct process *process, u64 address)
{
	return &process->memory[(address - BASE) / sizeof(u64)];
}

static u64 add(struct process *process, const void *bytes, size_t size)
{
	u64 address = process->end;

	memcpy(word_at(process, address), bytes, size);
	process->end += roundup(size, sizeof(u64));
	return address;
}

/* Each has a map of its own just before it. Returns the tagged address. */
static u64 add_object(struct process *process, u64 type, const u64 *fields, size_t size)
{
	u64 map = add(process, (const u64[]){ 0, type << 32 }, 2 * sizeof(u64)) + 1;
	u64 object = add(process, &map, sizeof(map));

	add(process, fields, size);
	return object + 1;
}

static u64 add_array(struct process *process, u64 type, const void *bytes, size_t size)
{
	u64 array = OBJECT(type, INTEGER(size));

	add(process, bytes, size);
	return array;
}

static u64 add_string(struct process *process, const char *text)
{
	return add_array(process, STRING, text, strlen(text));
}

static void add_number(struct strbuf *out, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		strbuf__putc(out, (char)(number | 0x80));
	strbuf__putc(out, (char)number);
}

/* A table in which a second position, further on in the source, holds from INLINED_FROM on. */
static u64 add_positions(struct process *process, u64 first, u64 second)
{
	SCOPED(strbuf) table = { 0 };

	add_number(&table, 0);
	add_number(&table, first << 1);
	add_number(&table, INLINED_FROM << 1);
	add_number(&table, (second - first) << 1);
	return add_array(process, BYTES, table.data, table.count);
}

static u64 add_shared(struct process *process, u64 script, const char *name, u64 number)
{
	u64 scope = OBJECT(SCOPE, 0, 0, 0, add_string(process, name), 0, 0);

	return OBJECT(OTHER, scope, script, number);
}

static void forge(struct process *process)
{
	u64 isolate = BASE + sizeof(u64);

	process->end = BASE;
	add(process,
	    (const u64[]){ isolate, 0, isolate, STACK, isolate, 0, BASE + MEMORY_SIZE, 0, 0 },
	    9 * sizeof(u64));

	u64 folder = add_string(process, "file:///a%20"), file = add_string(process, "b.js");
	u64 name = OBJECT(CONS, INTEGER(16), folder, file);
	u64 script = OBJECT(SCRIPT, add_string(process, SOURCE), name, 0, 0, 0, 0, 0, INTEGER(7));
	u64 main = OBJECT(OTHER, add_shared(process, script, "main", 1));
	u64 bytecode = OBJECT(BYTECODE, INTEGER(8),
			      add_positions(process, POSITION("outer();", 0), POSITION("}", 0)));
	u64 outer = add_shared(process, script, "outer", 2);
	u64 literals = OBJECT(OTHER, INTEGER(1), add_shared(process, script, "inner", 3));
	u64 inlining = add_array(process, BYTES, (const u64[]){ POSITION("inner();", 0), 0 },
				 2 * sizeof(u64));
	u64 data =
		OBJECT(OTHER, 0, 0, INTEGER(1), literals, 0, outer, inlining, INTEGER(EXITS_FROM));
	u64 positions = add_positions(process, POSITION("outer() {", 0), POSITION("inner() {", 1));

	process->function = OBJECT(OTHER, outer);
	process->end = roundup(process->end + 16, V8_CODE_ALIGNMENT) - 16;
	process->code = OBJECT(HEADER, data, positions, layout.baseline_kind + 2, CODE_SIZE) - 1 +
			layout.header_size;
	process->end = STACK;
	add(process, (const u64[]){ 0, 0, 0, process->function, 1, STACK + 96, 0 },
	    7 * sizeof(u64));
	add(process,
	    (const u64[]){ INTEGER(layout.bytecode_start), bytecode, 0, main, 1, STACK + 192, 0 },
	    7 * sizeof(u64));
	*word_at(process, STACK + 184) = V8_ENTRY_MARKER;
	process->end = process->code + CODE_SIZE;
}

static void attach(struct process *process, struct object_set *objects)
{
	struct node *node = NEW(struct node);

	node->build.position_flags = 1;
	process->runtime = (struct runtime_process){
		.library = object_set__for_map(objects, &(struct map_record){ .path = "/node" }),
		.functions = object_set__for_language(objects, 0, "[js]"),
		.state = node,
	};
	process->walk.layout.v8 = layout;
	process->walk.most_frames = MOST_SCRIPT_FRAMES;
}

/* Of a thread that is at an offset in outer()'s code. */
static struct script_registers registers_at(const struct process *process, u64 offset)
{
	return (struct script_registers){ .pc = process->code + offset,
					  .sp = STACK,
					  .fp = STACK + 40,
					  .thread_pointer = BASE + V8_LOCAL_REACH - 8 };
}

static void read_frames(struct process *process, struct script_registers registers, u32 most_steps)
{
	struct script_walk *walk = &process->walk;

	readings__reset(&process->readings);
	walk->registers = registers;
	script_walk__start(walk);
	for (u32 steps = 0; steps < most_steps && script_walk__step(walk, ENGINE_V8, process);
	     steps++)
		;
}

static void detach(struct process *process)
{
	runtime_node.detach(&process->runtime);
	readings__exit(&process->readings);
	process->readings = (struct readings){ 0 };
	map__free(&process->notes);
}
