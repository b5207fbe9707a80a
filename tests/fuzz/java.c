/*
 * A JVM's memory: its code cache and methods are read, and a stack in it is walked. It starts as
 * that of a small, sound JVM. The input is a struct scene, then changes to make: pairs of 16-bit
 * numbers.
 */
#include "fuzz.h"

#include "util/runtime/java/code-cache.h"
#include "util/runtime/java/frames.h"

/*
 * Each fact is a field of two bytes, in the order of the enum, and each structure has room for all.
 */
enum address {
	ROOM = 0x100,
	HEAPS = 0x200,
	HEAP = 0x400,
	SEGMENT_MAP = 0x600,
	STUB_LIST = 0x700,
	METHOD = 0x800,
	BODY = 0x900,
	POOL = 0xb00,
	CLASS = 0xd00,
	SYMBOLS = 0xe00,
	NAMES = 0x1400,
	/* A blob's segment has its block's header, its own, its tables and its code. */
	SEGMENT = 0x400,
	TABLES = 0x200,
	CODE = 0x300,
	NMETHOD = 0x1800,
	INTERPRETER = 0x1c00,
	ADAPTERS = 0x2000,
	STUBS = 0x2400,
	STACK = 0x2800,
	END = 0x2a00,
};

enum scene_flag {
	IS_ARM64 = 1,
	IS_EXACT = 2,
	DESCRIBES_EVERY_PC = 4,
	HAS_DATA_OUTSIDE = 8,
	HAS_MUTABLE_DATA = 16,
};

struct scene {
	u16 flags, pc;
};

static u8 memory[END];

static size_t read_memory(s32 pid, u64 address, void *buffer, size_t size)
{
	struct cursor bytes = cursor__from(cursor__over(memory, sizeof(memory)), address);

	size = MIN(size, cursor__left(&bytes));
	cursor__copy(&bytes, buffer, size);
	return size;
}

static void put(size_t address, size_t number)
{
	memcpy(&memory[address % (END - 1)], &(u16){ (u16)number }, sizeof(u16));
}

static void set(size_t object, enum hotspot_fact field, size_t number)
{
	put(object + field * sizeof(u16), number);
}

static void describe(struct hotspot *vm, u32 flags)
{
	static const enum hotspot_fact sizes[] = { BLOCK_SIZE, BODY_SIZE, POOL_SIZE,
						   CODE_HEAP_MAP };

	*vm = (struct hotspot){ .read_memory = read_memory, .version = NEWEST_JAVA };
	for (size_t fact = 0; fact < NR_HOTSPOT_FACTS; fact++) {
		vm->facts[fact].value = fact * sizeof(u16);
		vm->facts[fact].width = sizeof(u16);
	}
	array__for_each(size, sizes)
		vm->facts[*size].value = ROOM;
	vm->facts[CODE_HEAP_MEMORY].value = vm->facts[PC_OFFSET].value = 0;
	vm->facts[PC_SCOPE].value = sizeof(u32);
	vm->facts[PC_SIZE].value = sizeof(u64);
	vm->facts[NMETHOD_IMMUTABLE_DATA].width = flags & HAS_DATA_OUTSIDE ? sizeof(u16) : 0;
	vm->facts[BLOB_MUTABLE_DATA].width = flags & HAS_MUTABLE_DATA ? sizeof(u16) : 0;
}

static void make_method(void)
{
	static const char *const symbols[] = { "a/B$$Lambda$1+0x1", "f", "([ILa/B;)V", "B.java" };

	set(METHOD, METHOD_BODY, BODY);
	set(BODY, BODY_POOL, POOL);
	set(BODY, BODY_NAME, 1);
	set(BODY, BODY_SIGNATURE, 2);
	set(BODY, BODY_CODE_SIZE, 16);
	set(BODY, BODY_WORDS, (ROOM + 32) / sizeof(u64));
	set(BODY, BODY_FLAGS, UINT16_MAX);
	put(BODY + ROOM + 16, 0xff09); /* its lines */
	set(POOL, POOL_CLASS, CLASS);
	set(POOL, POOL_SOURCE_FILE, 3);
	set(CLASS, CLASS_NAME, SYMBOLS);
	for (size_t i = 0, symbol = SYMBOLS; i < COUNT_OF(symbols); i++, symbol += ROOM) {
		put(POOL + ROOM + i * sizeof(u64), symbol);
		set(symbol, SYMBOL_LENGTH, strlen(symbols[i]));
		memcpy(&memory[symbol + SYMBOL_TEXT * sizeof(u16)], symbols[i], strlen(symbols[i]));
	}
}

static void make_blob(size_t segment, const char *name)
{
	/* push %rbp; sub $16, %rsp; call .+16; add $16, %rsp; pop %rbp; ret */
	static const char code[] = "\x55\x48\x83\xec\x10\xe8\x10\0\0\0\x48\x83\xc4\x10\x5d\xc3";
	size_t blob = segment + ROOM, name_at = NAMES + (segment - NMETHOD) / 16;

	memcpy(&memory[name_at], name, strlen(name) + 1);
	memcpy(&memory[segment + CODE], code, sizeof(code));
	set(segment, BLOCK_IS_USED, 1);
	set(blob, BLOB_NAME, name_at);
	set(blob, BLOB_SIZE, SEGMENT - ROOM);
	set(blob, BLOB_DATA_OFFSET, SEGMENT - ROOM);
	set(blob, BLOB_CODE, segment + CODE);
}

/* It has the method inlined into itself at its call. */
static void make_nmethod(void)
{
	static const u8 scopes[] = { 0, 1, 2, 2, 2, 2, 3 };
	size_t blob = NMETHOD + ROOM, tables = NMETHOD + TABLES;

	set(blob, BLOB_FRAME_WORDS, 4);
	set(blob, NMETHOD_METHOD, METHOD);
	set(blob, NMETHOD_STUB_OFFSET, CODE);
	set(blob, NMETHOD_METADATA_OFFSET, tables - blob);
	set(blob, NMETHOD_SCOPES, tables + 8);
	set(blob, NMETHOD_PCS_OFFSET, tables + 16 - blob);
	set(blob, NMETHOD_DEPENDENCIES_OFFSET, tables + 24 - blob);
	put(tables, METHOD);
	memcpy(&memory[tables + 8], scopes, sizeof(scopes));
	put(tables + 16, 10);
	put(tables + 20, 4);
}

/* On the stack the nmethod is under itself, under an interpreted frame, under the call stub. */
static void make_jvm(void)
{
	size_t fp = STACK + ROOM;

	memset(memory, 0, sizeof(memory));
	set(0, VM_CALL_STUB_RETURN, STUBS + CODE + 10);
	set(0, VM_CODE_HEAPS, HEAPS);
	set(0, VM_STUB_LIST, STUB_LIST);
	set(HEAPS, ARRAY_LENGTH, 1);
	set(HEAPS, ARRAY_DATA, HEAPS + ROOM);
	put(HEAPS + ROOM, HEAP);
	set(HEAP, SPACE_START, NMETHOD);
	set(HEAP, SPACE_END, STACK);
	set(HEAP + ROOM, SPACE_START, SEGMENT_MAP);
	set(HEAP, CODE_HEAP_SHIFT, __builtin_ctz(SEGMENT));
	make_method();
	make_blob(NMETHOD, "nmethod");
	make_blob(INTERPRETER, "Interpreter");
	make_blob(ADAPTERS, "adapters");
	make_blob(STUBS, "StubRoutines");
	make_nmethod();
	put(STACK + 24, NMETHOD + CODE + 10);
	put(STACK + 48, fp);
	put(STACK + 56, INTERPRETER + CODE);
	put(fp - 64, BODY + ROOM);
	put(fp - 24, METHOD);
	put(fp - 8, fp + 16);
	put(fp + 8, STUBS + CODE + 10);
}

static void walk_stack(struct jvm *jvm, struct scene scene, struct task_view task)
{
	struct unwinding walk = {
		.arch = jvm->arch,
		.managed = jvm->code_cache,
		.stack = { .start = STACK,
			   .bytes = &memory[STACK],
			   .size = END - STACK,
			   .word_size = sizeof(u64) },
	};

	task.when = jvm__now_ns(jvm);
	registers__set(&walk.registers, jvm->arch->sp, STACK);
	registers__set(&walk.registers, jvm->arch->fp, STACK + ROOM);
	vector__push(&walk.frames, { .pc = scene.pc, .is_exact = scene.flags & IS_EXACT });
	java_frames__walk(jvm, &task, &walk);
	REQUIRE(walk.frames.count <= 2 * (size_t)MAX_UNWOUND_FRAMES);
	java_frames__name_chain(jvm, task.when, &walk);
	vector__free(&walk.frames);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const struct symbol_options options = { .symfs = "/dev/null" };
	const struct header header = { 0 };
	AUTO(object_set) *objects = object_set__new(&options, &header, false);
	AUTO(machine) *machine = machine__new(objects);
	struct space *space = space__new(NULL);
	struct cursor in = cursor__over(bytes, size);
	struct scene scene;

	cursor__copy(&in, &scene, sizeof(scene));

	AUTO(jvm) *jvm = jvm__new(0, scene.flags & IS_ARM64 ? &arch_arm64 : &arch_x86_64);

	describe(&jvm->vm, scene.flags);
	make_jvm();
	jvm->functions = object_set__for_language(objects, 0, "[java]");
	jvm->clock = CLOCK_MONOTONIC;
	jvm->describes_every_pc = scene.flags & DESCRIBES_EVERY_PC;
	/* A change at address 0 ends a sample, so that the memory also changes between two. */
	do {
		for (u16 address; (address = cursor__u16(&in));)
			put(address, cursor__u16(&in));
		hotspot__find_counter(&jvm->vm, "counter");
		hotspot__is_flag_set(&jvm->vm, "flag");
		if (code_cache__locate(jvm))
			walk_stack(jvm, scene,
				   (struct task_view){ .machine = machine, .space = space });
	} while (cursor__left(&in));
	space__release(space);
	return 0;
}
