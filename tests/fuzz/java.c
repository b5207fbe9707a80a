/*
 * A JVM's memory: its code cache and methods are read, and a stack in it is walked. The input is a
 * struct scene, then the memory, which starts at address 0.
 */
#include "fuzz.h"

#include "util/runtime/java/code-cache.h"
#include "util/runtime/java/frames.h"
#include "util/runtime/java/methods.h"

enum {
	NR_ROUNDS = 3
};

struct scene {
	u8 version, flags;
	u16 pc, sp, fp;
	u8 facts[NR_HOTSPOT_FACTS];
};

enum scene_flag {
	IS_ARM64 = 1,
	IS_EXACT = 2,
	DESCRIBES_EVERY_PC = 4,
};

static struct cursor memory;

static size_t read_memory(s32 pid, u64 address, void *buffer, size_t size)
{
	struct cursor bytes = cursor__from(memory, address);

	size = MIN(size, cursor__left(&bytes));
	cursor__copy(&bytes, buffer, size);
	return size;
}

/* Fields are two bytes wide, so that chance finds pointers. */
static void describe(struct hotspot *vm, const struct scene *scene)
{
	*vm = (struct hotspot){ .read_memory = read_memory,
				.version = OLDEST_JAVA +
					   scene->version % (NEWEST_JAVA - OLDEST_JAVA + 1U) };
	for (size_t fact = 0; fact < NR_HOTSPOT_FACTS; fact++) {
		vm->facts[fact].value = scene->facts[fact];
		vm->facts[fact].width = scene->facts[fact] == UINT8_MAX ? 0 : sizeof(u16);
	}
}

static void walk_stack(struct jvm *jvm, const struct scene *scene, const struct task_view *task)
{
	struct cursor stack = cursor__from(memory, scene->sp);
	struct unwinding walk = {
		.arch = jvm->arch,
		.managed = jvm->code_cache,
		.stack = { .start = scene->sp,
			   .bytes = stack.at,
			   .size = cursor__left(&stack),
			   .word_size = sizeof(u64) },
	};

	registers__set(&walk.registers, jvm->arch->sp, scene->sp);
	registers__set(&walk.registers, jvm->arch->fp, scene->fp);
	vector__push(&walk.frames, { .pc = scene->pc, .is_exact = scene->flags & IS_EXACT });
	java_frames__walk(jvm, task, &walk);
	REQUIRE(walk.frames.count <= 2 * MAX_UNWOUND_FRAMES);
	java_frames__name_chain(jvm, task->when, &walk);
	vector__free(&walk.frames);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const struct symbol_options options = { .symfs = "/dev/null" };
	const struct header header = { 0 };
	AUTO(object_set) *objects = object_set__new(&options, &header, false);
	AUTO(machine) *machine = machine__new(objects);
	struct task_view task = { .machine = machine, .space = space__new(NULL) };
	struct scene scene;

	memory = cursor__over(bytes, size);
	cursor__copy(&memory, &scene, sizeof(scene));

	AUTO(jvm) *jvm = jvm__new(0, scene.flags & IS_ARM64 ? &arch_arm64 : &arch_x86_64);

	describe(&jvm->vm, &scene);
	jvm->functions = object_set__for_language(objects, 0, "[java]");
	jvm->clock = CLOCK_MONOTONIC;
	jvm->describes_every_pc = scene.flags & DESCRIBES_EVERY_PC;
	jvm->unloaded_classes = hotspot__find_counter(&jvm->vm, "unloaded");
	hotspot__is_flag_set(&jvm->vm, "flag");
	sightings__start(&jvm->blobs);
	sightings__start(&jvm->methods);
	/* The memory changes under it, as a running program's does. */
	for (u32 round = 0; round < NR_ROUNDS && code_cache__locate(jvm); round++) {
		task.when = jvm__now_ns(jvm);
		walk_stack(jvm, &scene, &task);
		memory = cursor__from(memory, cursor__left(&memory) / 2);
	}
	space__release((struct space *)task.space);
	return 0;
}
