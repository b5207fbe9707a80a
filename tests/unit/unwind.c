/* The unwinder and the walker, on made-up code and stacks of every architecture. */
#include "unit.h"

#include "util/unwind/walker.h"

#include <sys/mman.h>

enum {
	TEXT = 0x400000, /* where the file is mapped */
	TEXT_SIZE = 0x400,
	/* Where its functions are. */
	START = 0x100,
	OUTER = 0x200,
	INNER = 0x280,
	OTHER = 0x300,
	STACK = 0x7000000,
};

struct image {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
};

struct process {
	const struct arch *arch;
	struct header header;
	struct symbol_options symbols;
	struct object_set *objects;
	struct machine *machine;
	struct space *space;
	struct past past;
	struct task_view task;
	struct cfi_store *store;
	struct walker walker;
	u8 *text;
};

static struct object *map_at(struct process *process, const char *path, u64 since)
{
	struct object *object =
		object_set__for_map(process->objects, &(struct map_record){ .path = path });

	space__add(process->space,
		   (struct span){ .start = TEXT,
				  .end = TEXT + TEXT_SIZE,
				  .bias = TEXT,
				  .object = object,
				  .since = since,
				  .protection = PROT_EXEC },
		   &process->past);
	return object;
}

/* Its one file has neither symbols nor call frame information. */
static void process__init(struct process *process, const struct arch *arch)
{
	struct image image = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_machine = arch->elf_machine,
			    .e_entry = START,
			    .e_phoff = offsetof(struct image, segment),
			    .e_phnum = 1 },
		.segment = { .p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = TEXT_SIZE },
	};

	*process = (struct process){ .arch = arch, .symbols.symfs = "/dev/null" };
	process->objects = object_set__new(&process->symbols, &process->header, false);
	process->machine = machine__new(process->objects);
	process->space = space__new(NULL);
	process->task = (struct task_view){ .machine = process->machine, .space = process->space };
	process->store = cfi_store__new();
	walker__init(&process->walker, arch, process->store);
	process->text = xmalloc(TEXT_SIZE);
	memset(process->text, arch == &arch_arm64 ? 0 : 0xcc, TEXT_SIZE); /* traps */
	memcpy(process->text, &image, sizeof(image));
	map_at(process, "/code", 0)->binary =
		binary__new(&(struct search){ .options = &process->symbols, .path = "/code" },
			    elf_file__from_memory(process->text, TEXT_SIZE, "/code"));
}

static void process__exit(struct process *process)
{
	walker__exit(&process->walker);
	cfi_store__delete(process->store);
	space__release(process->space);
	arena__exit(&process->past.arena);
	machine__delete(process->machine);
	object_set__delete(process->objects);
}

#define PUT_X86(process, at, code) memcpy((process)->text + (at), code, sizeof(code) - 1)
#define PUT_ARM64(process, at, ...) \
	memcpy((process)->text + (at), (u32[]){ __VA_ARGS__ }, sizeof((u32[]){ __VA_ARGS__ }))

enum {
	AFTER_START = TEXT + START + 5,
	AFTER_OUTER = TEXT + OUTER + 6,
	AFTER_OTHER = TEXT + OTHER + 5,
	IN_INNER = INNER + 5,
};

/* START calls OUTER, which calls INNER. The call in OTHER leads to neither. */
static void put_x86_code(struct process *process)
{
	PUT_X86(process, START,
		"\xe8\xfb\0\0\0" /* call OUTER */
		"\xf4");	 /* hlt */
	PUT_X86(process, OUTER,
		"\x53"		 /* push %rbx */
		"\xe8\x7a\0\0\0" /* call INNER */
		"\x5b\xc3");	 /* pop %rbx; ret */
	PUT_X86(process, INNER,
		"\x55\x48\x83\xec\x10"	     /* push %rbp; sub $16,%rsp */
		"\x48\x83\xc4\x10\x5d\xc3"); /* add $16,%rsp; pop %rbp; ret */
	PUT_X86(process, OTHER,
		"\xe8\x01\0\0\0" /* call the second ret */
		"\xc3\xc3");
}

/* Starts a walk with only the instruction and stack pointers known. */
static struct unwinding *start(struct process *process, u64 offset, const u64 *words, size_t count)
{
	struct unwinding *walk = &process->walker.unwinding;

	walk->arch = process->arch;
	walk->registers.known = 0;
	registers__set(&walk->registers, process->arch->sp, STACK);
	walk->stack = (struct stack_copy){ .start = STACK,
					   .bytes = (const u8 *)words,
					   .size = count * sizeof(*words),
					   .word_size = sizeof(*words) };
	walk->frames.count = 0;
	vector__push(&walk->frames, { .pc = TEXT + offset, .sp = STACK, .is_exact = true });
	return walk;
}

static enum stack_state run(struct process *process)
{
	return unwinder__run(&process->walker.unwinder, &process->task, &process->walker.unwinding);
}

static void stale_return_addresses_are_passed_over(void **state)
{
	const u64 stack[] = { AFTER_START, AFTER_OTHER, 42, AFTER_OUTER, AFTER_OTHER, AFTER_START };
	SCOPED(process) process;

	process__init(&process, &arch_x86_64);
	put_x86_code(&process);

	const struct unwinding *walk = start(&process, IN_INNER, stack, COUNT_OF(stack));

	assert_int_equal(run(&process), STACK_WHOLE);
	assert_int_equal(walk->frames.count, 3);
	assert_int_equal(walk->frames.data[1].pc, AFTER_OUTER);
	assert_int_equal(walk->frames.data[1].slot, STACK + 3 * sizeof(u64));
	assert_int_equal(walk->frames.data[1].sp, STACK + 4 * sizeof(u64));
	assert_int_equal(walk->frames.data[2].pc, AFTER_START);
	assert_int_equal(walk->registers.value[arch_x86_64.fp], 42);
}

static void a_return_address_needs_a_call_that_leads_here(void **state)
{
	const u64 wrong[] = { AFTER_OTHER, TEXT + OUTER + 1, TEXT + TEXT_SIZE + 1, 0 };
	SCOPED(process) process;

	process__init(&process, &arch_x86_64);
	put_x86_code(&process);
	array__for_each(address, wrong) {
		const u64 stack[] = { 0, 0, 0, *address, AFTER_OUTER, AFTER_START };
		const struct unwinding *walk = start(&process, IN_INNER, stack, COUNT_OF(stack));

		assert_int_equal(run(&process), STACK_BROKEN);
		assert_int_equal(walk->frames.count, 1);
	}
}

static void a_cut_walk_goes_on_with_more_bytes(void **state)
{
	const u64 stack[] = { 0, 0, 0, AFTER_OUTER, 0, AFTER_START };
	SCOPED(process) process;

	process__init(&process, &arch_x86_64);
	put_x86_code(&process);

	struct unwinding *walk = start(&process, IN_INNER, stack, 0);

	for (; walk->stack.size < sizeof(stack); walk->stack.size += sizeof(*stack))
		assert_int_equal(run(&process), STACK_CUT);
	assert_int_equal(run(&process), STACK_WHOLE);
	assert_int_equal(walk->frames.count, 3);
}

/* The code after such a call is another function's, whose return says nothing about this frame. */
static void a_call_that_does_not_return_is_not_run_past(void **state)
{
	const u64 stack[] = { AFTER_OUTER /* in %rbx */, AFTER_OUTER, 0, AFTER_START };
	SCOPED(process) process;

	process__init(&process, &arch_x86_64);
	put_x86_code(&process);
	PUT_X86(&process, INNER,
		"\x53\x31\xff" /* push %rbx; xor %edi,%edi */
		"\xff\xd0"     /* call *%rax */
		"\xc3\xcc\xcc\xcc\xcc\xcc");

	const struct unwinding *walk = start(&process, INNER + 1, stack, COUNT_OF(stack));

	assert_int_equal(run(&process), STACK_BROKEN);
	assert_int_equal(walk->frames.count, 1);
}

static void arm64_frames_are_found_before_and_after_the_link_register_is_saved(void **state)
{
	const u32 call_0x100_on = 0x94000040, call_0x7c_on = 0x9400001f, ret = 0xd65f03c0;
	const u32 push_fp_and_lr = 0xa9be7bfd, pop_fp_and_lr = 0xa8c27bfd; /* in 32 bytes */
	const u64 stack[] = { 0, TEXT + START + 4, 0, 0 };
	SCOPED(process) process;

	process__init(&process, &arch_arm64);
	PUT_ARM64(&process, START, call_0x100_on);
	PUT_ARM64(&process, OUTER, push_fp_and_lr, call_0x7c_on, pop_fp_and_lr, ret);
	PUT_ARM64(&process, INNER, push_fp_and_lr, pop_fp_and_lr, ret);

	struct unwinding *walk = start(&process, INNER, stack, COUNT_OF(stack));

	registers__set(&walk->registers, arch_arm64.return_address, TEXT + OUTER + 8);
	assert_int_equal(run(&process), STACK_WHOLE);
	assert_int_equal(walk->frames.count, 3);
	assert_int_equal(walk->frames.data[1].sp, STACK);
	assert_int_equal(walk->frames.data[2].sp, STACK + sizeof(stack));
}

/* Walks a plain callchain of offsets, innermost first. */
#define WALK(process, ...) \
	walk_chain(process, (u64[]){ __VA_ARGS__ }, COUNT_OF(((u64[]){ __VA_ARGS__ })))

static void walk_chain(struct process *process, const u64 *offsets, size_t count)
{
	const struct record record = { .misc = PERF_RECORD_MISC_USER };
	const struct event event = { 0 };
	AUTO_VECTOR u64_vector chain = { 0 };

	vector__push(&chain, PERF_CONTEXT_USER);
	for (size_t i = 0; i < count; i++)
		vector__push(&chain, TEXT + offsets[i]);
	walker__walk(&process->walker, &process->task,
		     &(struct sample){ .record = &record,
				       .event = &event,
				       .ip = TEXT + offsets[0],
				       .chain = chain.data,
				       .chain_length = chain.count },
		     SIZE_MAX);
	assert_int_equal(process->walker.frames.count, count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(process->walker.frames.data[i].frame.offset, offsets[i] - (i > 0));
}

static void the_walker_reuses_only_the_outer_frames_that_are_equal(void **state)
{
	SCOPED(process) process;

	process__init(&process, &arch_x86_64);
	WALK(&process, 1, 20, 30, 40);
	assert_int_equal(process.walker.nr_new, 4);
	WALK(&process, 2, 10, 21, 30, 40);
	assert_int_equal(process.walker.nr_new, 3);
	WALK(&process, 30, 40); /* a return address is now the sampled one */
	assert_int_equal(process.walker.nr_new, 1);
	WALK(&process, 30, 41);
	assert_int_equal(process.walker.nr_new, 2);
}

static void the_walker_looks_again_after_the_maps_change(void **state)
{
	SCOPED(process) process;

	process__init(&process, &arch_x86_64);
	WALK(&process, 1, 20, 30);

	u32 first = process.walker.frames.data[2].frame.object;
	u32 second = map_at(&process, "/other", 10)->id;

	process.machine->nr_batches++;
	process.machine->now = process.task.when = 10;
	WALK(&process, 1, 20, 30);
	assert_int_equal(process.walker.frames.data[2].frame.object, second);
	process.task.when = 9;
	WALK(&process, 1, 20, 30);
	assert_int_equal(process.walker.frames.data[2].frame.object, first);
	assert_int_equal(process.walker.nr_new, 3);
	process.task.when = 11; /* what held before the change is not kept for later */
	WALK(&process, 1, 20, 30);
	assert_int_equal(process.walker.frames.data[2].frame.object, second);
}

static void the_walker_keeps_processes_apart(void **state)
{
	SCOPED(process) process;

	process__init(&process, &arch_x86_64);
	WALK(&process, 1, 20, 30);

	struct space *parent = process.space;

	process.task.space = process.space = space__new(parent);

	u32 other = map_at(&process, "/other", 0)->id;

	WALK(&process, 1, 20, 30);
	assert_int_equal(process.walker.frames.data[2].frame.object, other);
	space__release(parent);
}

RUN_TESTS(TEST(stale_return_addresses_are_passed_over),
	  TEST(a_return_address_needs_a_call_that_leads_here),
	  TEST(a_cut_walk_goes_on_with_more_bytes),
	  TEST(a_call_that_does_not_return_is_not_run_past),
	  TEST(arm64_frames_are_found_before_and_after_the_link_register_is_saved),
	  TEST(the_walker_reuses_only_the_outer_frames_that_are_equal),
	  TEST(the_walker_looks_again_after_the_maps_change),
	  TEST(the_walker_keeps_processes_apart))
