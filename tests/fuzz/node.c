/*
 * A node process's memory: its frames are read, described and put among native ones, of which some
 * are WebAssembly's. It starts as that of a small, sound process. The input is a struct scene, then
 * changes to make, with samples in between.
 */
#include "fuzz.h"

#include "tests/unit/forged-node.h"
#include "util/task/thread-memory.h"

enum {
	MOST_STEPS = 2000,
	MOST_SAMPLES = 16,
	NR_WORDS = MEMORY_SIZE / sizeof(u64),
	/* Generated code lies in the memory, and the runtime's own just after it. */
	LIBRARY = BASE + MEMORY_SIZE,
	WASM_CODE = STACK + 512,
};

struct scene {
	u8 flags;
	u8 offset; /* in outer()'s code */
	struct {
		u8 pc, sp; /* in units of 32, from BASE */
	} native[5];
};

enum scene_flag {
	IS_BASELINE = 1,
	HEADER_HAS_CODE = 2,
	IS_FORGETFUL = 4,
	KEEPS_FEW_FRAMES = 8,
};

enum change {
	TO_NUMBER,
	TO_INTEGER,
	TO_ADDRESS,
	TO_TAGGED_ADDRESS,
	TO_NEGATIVE,
	SET_BYTE,
	TAKE_SAMPLE,
	NR_CHANGES
};

static struct process *forged;

/* In place of the real one, for what is read after the sample. */
size_t thread_memory__read(s32 tid, u64 address, void *buffer, size_t size)
{
	return read_memory(forged, address, buffer, size) ? size : 0;
}

#define WORDS(...) add(process, (const u64[]){ __VA_ARGS__ }, sizeof((const u64[]){ __VA_ARGS__ }))

/* One module, with a named function in its tree of code and a stub among its new code. */
static struct wasm_layout forge_wasm(struct process *process)
{
	static const char module_file[] = "\0asm\1\0\0\0"
					  "\0\x0b\4name\1\4\1\0\1f";
	u64 bytes = add(process, module_file, sizeof(module_file) - 1);
	u64 module = WORDS(WORDS(bytes, sizeof(module_file) - 1), 0, 0, 0, 0, 0, 0);
	u64 function = WORDS(module, WASM_CODE, 64, 0, 0);
	u64 new_codes = WORDS(WORDS(module, WASM_CODE + 64, 64, UINT32_MAX, 0));
	u64 root = WORDS(0, 0, 0, 0, WASM_CODE, WASM_CODE + 256, module);

	*word_at(process, module + 8) = WORDS(0, 0, 0, 0, WASM_CODE, function, 0);
	*word_at(process, module + 40) = new_codes;
	*word_at(process, module + 48) = new_codes + sizeof(u64);
	return (struct wasm_layout){ .state = WORDS(WORDS(root)),
				     .codes = 8,
				     .code_size = 16,
				     .code_index = 24,
				     .code_flags = 32 };
}

/* outer() gets main()'s bytecode, in its frame and in its code. */
static void make_baseline(struct process *process)
{
	u64 header = process->code - layout.header_size, bytecode = *word_at(process, STACK + 64);

	*word_at(process, STACK + 8) = *word_at(process, header + layout.code_data) = bytecode;
	*word_at(process, header + layout.code_flags) = layout.baseline_kind;
}

static void set_up(struct process *process, struct object_set *objects, u8 flags)
{
	forge(process);
	attach(process, objects);

	struct node *node = process->runtime.state;

	node->build.wasm = forge_wasm(process);
	REQUIRE(process->end <= STACK);
	for (size_t scale = 0; scale < NR_OPERAND_SCALES; scale++)
		for (size_t first = 0; first <= UINT8_MAX; first++)
			node->build.bytecode_sizes[scale][first] = (u8)((first + 1) % 4 << scale);
	if (flags & IS_BASELINE)
		make_baseline(process);
	process->walk.layout.v8.header_has_code = flags & HEADER_HAS_CODE;
	process->walk.layout.v8.text_start = LIBRARY;
	process->walk.layout.v8.text_size = MEMORY_SIZE;
	if (flags & KEEPS_FEW_FRAMES)
		process->walk.most_frames = 1;
}

/* Returns whether to take a sample instead. */
static bool change_memory(struct process *process, struct cursor *in)
{
	enum change change = cursor__u8(in) % NR_CHANGES;

	if (change == TAKE_SAMPLE)
		return true;

	u64 place = cursor__u16(in), value = cursor__u16(in);
	u64 address = BASE + value % NR_WORDS * sizeof(u64);
	const u64 words[] = { [TO_NUMBER] = value,
			      [TO_INTEGER] = INTEGER(value),
			      [TO_ADDRESS] = address,
			      [TO_TAGGED_ADDRESS] = address + 1,
			      [TO_NEGATIVE] = ~value };

	if (change == SET_BYTE)
		((u8 *)process->memory)[place % MEMORY_SIZE] = (u8)value;
	else
		process->memory[place % NR_WORDS] = words[change];
	return !cursor__left(in);
}

static void describe(const struct process *process, u64 address)
{
	SCOPED(strbuf) path = { 0 };

	if (!script_address__is(address) || script_address__is_failure(address))
		return;
	script_object__describe(process->runtime.functions,
				&(struct map_record){ .start = address }, &path);
	touch(strbuf__str(&path));
	REQUIRE(path.count < PATH_MAX);
}

static void take_sample(struct process *process, const struct scene *scene,
			const struct task_view *task)
{
	struct script_registers registers = registers_at(process, scene->offset);
	enum stack_state state = STACK_WHOLE;
	struct script_sample sample = { .task = task,
					.readings = &process->readings,
					.state = &state };
	struct unwinding walk = { .stack.start = STACK };

	if (scene->flags & IS_FORGETFUL)
		map__free(&process->notes);
	read_frames(process, registers, MOST_STEPS);
	vector__push(&walk.frames, { .pc = registers.pc, .sp = STACK, .is_exact = true });
	array__for_each(frame, scene->native)
		vector__push(&walk.frames, { .pc = BASE + frame->pc * 32U,
					     .sp = frame->sp ? BASE + frame->sp * 32U : 0 });
	describe(process,
		 node__find_trailer(&process->runtime, &sample, walk.frames.data[1].pc).frame);
	node__merge_frames(&process->runtime, &sample, &walk);
	vector__for_each(frame, &walk.frames)
		describe(process, frame->pc);
	vector__free(&walk.frames);
}

static void add_code(struct machine *machine, struct space *space, u64 start, struct object *object)
{
	space__add(space,
		   (struct span){ .start = start, .end = start + MEMORY_SIZE, .object = object },
		   &machine->past);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const struct symbol_options options = { .symfs = "/dev/null" };
	const struct map_record generated = { .path = "//anon", .protection = PROT_EXEC };
	const struct header header = { 0 };
	AUTO(object_set) *objects = object_set__new(&options, &header, false);
	AUTO(machine) *machine = machine__new(objects);
	AUTO_FREE struct process *process = forged = NEW(struct process);
	struct space *space = space__new(NULL);
	struct task_view task = { .machine = machine, .space = space };
	struct cursor in = cursor__over(bytes, size);
	struct scene scene = { 0 };

	cursor__copy(&in, &scene, sizeof(scene));
	set_up(process, objects, scene.flags);
	add_code(machine, space, BASE, object_set__for_map(objects, &generated));
	add_code(machine, space, LIBRARY, process->runtime.library);
	for (size_t count = 0; count < MOST_SAMPLES && cursor__left(&in); count++) {
		while (!change_memory(process, &in))
			;
		task.when += 100 * NSEC_PER_MSEC;
		take_sample(process, &scene, &task);
	}
	detach(process);
	space__release(space);
	return 0;
}
