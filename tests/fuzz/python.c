/*
 * A Python process's memory: its frames are read, described and put among native ones. The input is
 * a struct scene, then the memory, as 16-bit numbers that each become a word.
 */
#include "fuzz.h"

#include "util/runtime/python/python.h"
#include "util/runtime/script-walk.h"

enum {
	MOST_FRAMES = 600, /* more than one reading holds, with their marks */
	INTERPRETER_START = 0x4000,
	INTERPRETER_END = 0xc000,
	EVAL_END = 0x8000,
};

struct scene {
	u8 version, flags;
	struct {
		u8 pc, sp; /* in units of 256 */
	} native[7];
};

enum scene_flag {
	IS_WAIT = 1,
	HAS_COPIES = 2,
	IS_FORGETFUL = 4,
};

struct reader {
	struct script_walk walk;
	u64_vector memory;
	bool is_forgetful;
	struct runtime_process process;
	struct readings readings;
};

static bool script_walk__read(struct script_walk *walk, u64 address, void *buffer, u32 size)
{
	const u64_vector *memory = &((struct reader *)walk)->memory;
	u64 end = memory->count * sizeof(u64);

	memset(buffer, 0, size);
	if (!address || address > end || size > end - address)
		return false;
	memcpy(buffer, (const u8 *)memory->data + address, size);
	return true;
}

static bool script_walk__emit(void *output, const struct reading *reading, u32 size)
{
	struct reader *reader = output;
	struct cursor bytes = cursor__over(reading + 1, reading->size);

	REQUIRE(size == sizeof(*reading) + reading->size);
	if (reading->kind == READING_FUNCTION)
		runtime_python.add_function(&reader->process, reading->value, bytes);
	readings__add(&reader->readings, reading, bytes);
	return true;
}

static u64 script_walk__recall(struct script_walk *walk, u64 key)
{
	const struct reader *reader = (struct reader *)walk;

	return !reader->is_forgetful &&
	       python__name_frame(&reader->process, &(struct raw_frame){ .id = key },
				  &(struct script_frame){ 0 });
}

static void script_walk__remember(struct script_walk *walk, u64 key, u64 value)
{
}

/* Members lie close together, so that a few numbers make a structure. */
static struct python_layout make_layout(u32 minor, bool has_copies)
{
	return (struct python_layout){
		.interpreters = 8,
		.entry = minor < 11    ? PYTHON_ENTERS_EACH
			 : minor == 11 ? PYTHON_ENTERS_FLAG
				       : PYTHON_ENTERS_SHIM,
		.interpreter_threads = 8,
		.thread_id = 8,
		.thread_frame = 16,
		.cframe_previous = minor == 11 || minor == 12 ? 8 : 0,
		.frame_code = 8,
		.frame_instruction = 16,
		.frame_owner = 24,
		.frame_copy = 32,
		.code_name = 8,
		.code_file = 16,
		.code_lines = 24,
		.code_first_line = 32,
		.code_copies = has_copies ? 40 : 0,
		.ascii_text = 32,
		.other_text = 40,
	};
}

static void read_frames(struct reader *reader, struct cursor in)
{
	struct script_walk *walk = &reader->walk;

	while (cursor__left(&in) >= sizeof(u16))
		vector__push(&reader->memory, cursor__u16(&in));
	walk->layout = reader->process.layout;
	walk->most_frames = MOST_FRAMES;
	script_walk__start(walk);
	for (u32 steps = 0;
	     steps < 4 * MOST_FRAMES && script_walk__step(walk, ENGINE_CPYTHON, reader); steps++)
		;
}

static void merge(struct reader *reader, const struct scene *scene, struct object_set *objects)
{
	AUTO(machine) *machine = machine__new(objects);
	struct space *space = space__new(NULL);
	struct task_view task = { .machine = machine, .space = space };
	struct script_sample sample = { .task = &task,
					.readings = &reader->readings,
					.is_wait = scene->flags & IS_WAIT };
	struct unwinding walk = { 0 };

	space__add(space,
		   (struct span){ .start = INTERPRETER_START,
				  .end = INTERPRETER_END,
				  .object = reader->process.library },
		   &machine->past);
	array__for_each(frame, scene->native)
		vector__push(&walk.frames, { .pc = frame->pc * 256U, .sp = frame->sp * 256U });
	python__merge_frames(&reader->process, &sample, &walk);
	vector__for_each(frame, &walk.frames) {
		SCOPED(strbuf) path = { 0 };

		if (!script_address__is(frame->pc))
			continue;
		script_object__describe(reader->process.functions,
					&(struct map_record){ .start = frame->pc }, &path);
		touch(strbuf__str(&path));
		REQUIRE(path.count < PATH_MAX);
	}
	vector__free(&walk.frames);
	space__release(space);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const struct symbol_options options = { .symfs = "/dev/null" };
	const struct header header = { 0 };
	AUTO(object_set) *objects = object_set__new(&options, &header, false);
	AUTO_FREE struct reader *reader = NEW(struct reader);
	struct python *python = NEW(struct python);
	struct cursor in = cursor__over(bytes, size);
	struct scene scene = { 0 };

	cursor__copy(&in, &scene, sizeof(scene));
	python->build = (struct python_build){ .minor = 8 + scene.version % 8U,
					       .eval_start = INTERPRETER_START,
					       .eval_end = EVAL_END };
	python->has_looked_for_cold_part = true;
	reader->is_forgetful = scene.flags & IS_FORGETFUL;
	reader->process = (struct runtime_process){
		.library = object_set__for_map(objects, &(struct map_record){ .path = "/python" }),
		.functions = object_set__for_language(objects, 0, "[python]"),
		.layout.python = make_layout(python->build.minor, scene.flags & HAS_COPIES),
		.state = python,
	};
	read_frames(reader, in);
	merge(reader, &scene, objects);
	runtime_python.detach(&reader->process);
	readings__exit(&reader->readings);
	vector__free(&reader->memory);
	return 0;
}
