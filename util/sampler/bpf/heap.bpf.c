/* Runs at the entries and returns of an allocator's functions, and does the heap library's work. */
#include "util/sampler/bpf/common.bpf.h"

#include "util/runtime/script-walk.h"
#include "util/sampler/bpf/heap.h"
#include "util/sampler/heap/distance.h"

enum {
	PAGE_SIZE = 4096,
	RECORD_SIZE = 1024 * 1024, /* half for script frames, and half for the stack */
	RING_SIZE = 32 * 1024 * 1024,
	DEEPEST_STACK = 8 * 1024 * 1024,
	OTHER_STACK_SIZE = 64 * 1024,
	MOST_BLOCKS = 4 * 1024 * 1024,
	/* A call that is older has left by an exception, and contains no later ones. */
	LONGEST_CALL_NS = 1000 * 1000 * 1000,
	PROT_WRITE = 0x2,
	MAP_FIXED = 0x10,
	MAP_ANONYMOUS = 0x20,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct mm_struct {
	unsigned long start_stack;
};

struct thread_struct {
	unsigned long fsbase; /* x86-64 */
	struct {
		unsigned long tp_value; /* arm64 */
	} uw;
};

struct task_struct {
	int pid, tgid;
	struct pid *thread_pid;
	struct task_struct *group_leader;
	struct mm_struct *mm;
	struct thread_struct thread;
};
#pragma clang attribute pop

/* The outermost call that a thread is in. It ends at a return that has the same stack pointer. */
struct call {
	u64 sp, pc, since_ns;
	u64 probe, first_argument, second_argument;
	struct heap_note note; /* to send when it ends; its size is 0 for none */
};

struct thread {
	u64 registers[MOST_SAVED_WORDS];
	struct call call;
	u64 bytes_left, last_placed, script_state;
	struct heap_message message; /* the thread and the time of this trap */
	s64 pid;
};

struct block {
	s64 pid;
	u64 address;
};

/* Where a sample is put together. A thread can be preempted in it, so it has an owner. */
struct workspace {
	struct script_walk walk;
	u64 is_taken;
	u64 size;
	u8 bytes[RECORD_SIZE + 2 * LARGEST_READING];
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

DEFINE_MAP(blocks, BPF_MAP_TYPE_HASH, struct block, u8, MOST_BLOCKS, BPF_F_NO_PREALLOC);
DEFINE_MAP(layouts, BPF_MAP_TYPE_HASH, s32, struct script_layout, 32768, BPF_F_NO_PREALLOC);
DEFINE_MAP(notes, BPF_MAP_TYPE_LRU_HASH, u64, u64, 32768, 0);
/* The spare ones, and then one for each CPU. The loader sizes it. */
DEFINE_MAP(workspaces, BPF_MAP_TYPE_ARRAY, u32, struct workspace, 1, 0);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_SIZE);
} ring SEC(".maps");

const volatile struct heap_probe_settings settings SEC(".rodata.settings");
struct heap_probe_state state SEC(".data.state");

#include "util/sampler/bpf/watching.bpf.h"

/* What the steps of a loop share. */
struct loop {
	struct workspace *space;
	struct thread *thread;
	u64 address, end;
	bool knows_end;
};

static __always_inline u64 saved(const struct thread *thread, u8 place)
{
	return place < MOST_SAVED_WORDS ? thread->registers[place] : 0;
}

/* Room for LARGEST_READING bytes and some more. */
static __always_inline u8 *end_of(struct workspace *space)
{
	return space->bytes + (*(volatile u64 *)&space->size & (RECORD_SIZE - 1));
}

static __always_inline void begin_message(struct loop *loop, enum heap_message_kind kind, u32 size)
{
	struct heap_message *message = (struct heap_message *)end_of(loop->space);

	*message = loop->thread->message;
	message->kind = kind;
	message->size = size;
	loop->space->size += sizeof(*message);
}

#include "util/sampler/bpf/script-io.bpf.h"

static bool script_walk__emit(void *output, const struct reading *reading, u32 size)
{
	struct loop *loop = output;

	if (loop->space->size > RECORD_SIZE / 2 - 2 * LARGEST_READING)
		return false;
	begin_message(loop, HEAP_MESSAGE_READING, size);
	bpf_probe_read_kernel(end_of(loop->space), size, reading);
	loop->space->size += size;
	return true;
}

static __attribute__((flatten)) long step_python(u32 index, struct loop *loop)
{
	return !script_walk__step(&loop->space->walk, ENGINE_CPYTHON, loop);
}

static __always_inline void add_script_frames(struct loop *loop, u64 thread_pointer)
{
	struct script_walk *walk = &loop->space->walk;
	s32 pid = (s32)loop->thread->pid;
	const struct script_layout *layout = bpf_map_lookup_elem(&layouts, &pid);

	if (!layout)
		return;
	walk->layout = *layout;
	walk->registers.thread_pointer = thread_pointer;
	walk->most_frames = MOST_SCRIPT_FRAMES;
	walk->thread_state = loop->thread->script_state;
	script_walk__start(walk);
	bpf_loop(MOST_SCRIPT_STEPS, step_python, loop, 0);
	loop->thread->script_state = walk->thread_state;
}

/* Below a known top, a page that cannot be read was never touched, and holds zeroes. */
static long step_stack(u32 index, struct loop *loop)
{
	u64 size = PAGE_SIZE - loop->address % PAGE_SIZE;

	if (loop->address >= loop->end || (bpf_probe_read_user(end_of(loop->space), (u32)size,
							       (const void *)loop->address) != 0 &&
					   !loop->knows_end))
		return true;
	loop->address += size;
	loop->space->size += size;
	return false;
}

/* A thread's local storage lies at the top of its stack. */
static __always_inline void add_stack(struct loop *loop, u64 thread_pointer)
{
	u64 sp = saved(loop->thread, settings.places.sp), top = thread_pointer;

	if (top - sp > DEEPEST_STACK)
		top = BPF_CORE_READ(bpf_get_current_task_btf(), mm, start_stack) + 2 * sizeof(u64);
	loop->knows_end = top - sp <= DEEPEST_STACK;
	loop->address = sp;
	loop->end = loop->knows_end ? top : sp + OTHER_STACK_SIZE;
	bpf_loop(RECORD_SIZE / 2 / PAGE_SIZE - 1, step_stack, loop, 0);
}

static __always_inline bool write_sample(struct workspace *space, struct thread *thread)
{
	struct loop loop = { .space = space, .thread = thread };
	u64 thread_pointer = thread_pointer_of(bpf_get_current_task_btf());

	*(struct heap_probe_record *)space->bytes =
		(struct heap_probe_record){ .pid = thread->pid,
					    .pc = saved(thread, settings.places.pc) };
	space->size = sizeof(struct heap_probe_record);
	add_script_frames(&loop, thread_pointer);

	struct heap_message *message = (struct heap_message *)end_of(space);

	begin_message(&loop, HEAP_MESSAGE_NOTE, 0);

	u64 start = space->size;
	struct heap_note *note = (struct heap_note *)end_of(space);

	*note = thread->call.note;
	for (u32 i = 0; i < MOST_HEAP_REGISTERS; i++)
		((u64 *)(note + 1))[i] = saved(thread, settings.places.sampled[i]);
	space->size += sizeof(*note) + settings.places.nr_sampled * sizeof(u64);
	add_stack(&loop, thread_pointer);
	message->size = (u32)(space->size - start);
	return bpf_ringbuf_output(&ring, space->bytes, space->size & (RECORD_SIZE - 1),
				  BPF_RB_NO_WAKEUP) == 0;
}

static __noinline struct workspace *take_workspace(void)
{
	for (u32 i = 0; i <= NR_SPARE_WORKSPACES; i++) {
		u32 index = i ? i - 1 : NR_SPARE_WORKSPACES + bpf_get_smp_processor_id();
		struct workspace *space = bpf_map_lookup_elem(&workspaces, &index);

		if (space && !__sync_lock_test_and_set(&space->is_taken, true))
			return space;
	}
	return NULL;
}

/* Samples leave a quarter of the ring for frees, as a free that is lost looks like a leak. */
static __always_inline bool send_sample(struct thread *thread)
{
	bool has_room = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) < RING_SIZE / 4 * 3;
	struct workspace *space = has_room ? take_workspace() : NULL;

	if (!space)
		return false;

	bool is_written = write_sample(space, thread);

	space->is_taken = false;
	return is_written;
}

static __noinline void send_bare(const struct thread *thread, enum heap_note_kind kind, u64 address,
				 u64 size)
{
	struct {
		struct heap_probe_record record;
		struct heap_message message;
		struct heap_note note;
	} *whole = bpf_ringbuf_reserve(&ring, sizeof(*whole), 0);

	if (!whole) {
		__sync_fetch_and_add(&state.nr_lost, 1);
		return;
	}
	whole->record = (struct heap_probe_record){ .pid = thread->pid };
	whole->message = thread->message;
	whole->message.size = sizeof(whole->note);
	whole->note = (struct heap_note){ .kind = kind,
					  .is_at_once = address == thread->last_placed,
					  .address = address,
					  .size = size };
	bpf_ringbuf_submit(whole, BPF_RB_NO_WAKEUP);
}

static __always_inline void free_block(const struct thread *thread, u64 address)
{
	struct block block = { .pid = thread->pid, .address = address };

	if (bpf_map_lookup_elem(&blocks, &block) && bpf_map_delete_elem(&blocks, &block) == 0)
		send_bare(thread, HEAP_NOTE_FREED, address, 0);
}

static __noinline u64 draw_distance(void)
{
	return heap__draw_distance(settings.interval,
				   (u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32());
}

static __always_inline void on_return(struct thread *thread, u64 result)
{
	struct call *call = &thread->call;
	struct heap_note *note = &call->note;

	if (saved(thread, settings.places.sp) != call->sp)
		return;
	call->sp = 0;
	note->address = result;
	if (call->probe == PROBE_POSIX_MEMALIGN) {
		note->address = 0;
		if (!(u32)result)
			bpf_probe_read_user(&note->address, sizeof(u64),
					    (void *)call->first_argument);
	} else if (result == -1ULL) {
		note->address = call->probe == PROBE_MREMAP ? call->first_argument : 0;
		note->size = call->second_argument;
	}
	if (!note->address || !note->size)
		return;
	thread->last_placed = note->address;
	thread->bytes_left = thread->bytes_left ?: draw_distance();
	if (note->size < thread->bytes_left) {
		thread->bytes_left -= note->size;
		if (note->kind != HEAP_NOTE_ALLOCATED)
			send_bare(thread, note->kind, note->address, note->size);
		return;
	}
	thread->bytes_left = 0;
	note->is_sampled = true;

	struct block block = { .pid = thread->pid, .address = note->address };

	if ((note->kind == HEAP_NOTE_ALLOCATED &&
	     bpf_map_update_elem(&blocks, &block, &note->is_sampled, BPF_ANY) != 0) ||
	    !send_sample(thread))
		__sync_fetch_and_add(&state.nr_lost, 1);
}

static __always_inline u64 size_asked(enum heap_probe probe, const u64 *arguments)
{
	switch (probe) {
	case PROBE_MALLOC:
		return arguments[0];
	case PROBE_CALLOC:
		return arguments[0] * arguments[1];
	case PROBE_POSIX_MEMALIGN:
	case PROBE_MREMAP:
		return arguments[2];
	case PROBE_MMAP:
		return (arguments[3] & MAP_ANONYMOUS) && (arguments[2] & PROT_WRITE) ? arguments[1]
										     : 0;
	default:
		return arguments[1];
	}
}

static __always_inline void on_entry(struct thread *thread, enum heap_probe probe)
{
	struct call *call = &thread->call;
	u64 sp = saved(thread, settings.places.sp), pc = saved(thread, settings.places.pc);
	u64 arguments[4];

	/* The allocator calls itself and mmap(), for what is counted already. */
	if (sp <= call->sp && pc != call->pc &&
	    thread->message.time_ns - call->since_ns < LONGEST_CALL_NS && probe != PROBE_FREE)
		return;
	for (u32 i = 0; i < 4; i++)
		arguments[i] = saved(thread, settings.places.arguments[i]);
	if (probe == PROBE_FREE || probe == PROBE_REALLOC)
		free_block(thread, arguments[0]);
	else if (probe == PROBE_MUNMAP || probe == PROBE_MREMAP ||
		 (probe == PROBE_MMAP && (arguments[3] & MAP_FIXED)))
		send_bare(thread, probe == PROBE_MREMAP ? HEAP_NOTE_MOVING : HEAP_NOTE_UNMAPPED,
			  arguments[0], arguments[1]);
	if (probe >= PROBE_FREE)
		return;
	*call = (struct call){ .sp = sp,
			       .pc = pc,
			       .since_ns = thread->message.time_ns,
			       .probe = probe,
			       .first_argument = arguments[0],
			       .second_argument = arguments[1],
			       .note = { .kind = probe == PROBE_MMAP	 ? HEAP_NOTE_MAPPED
						 : probe == PROBE_MREMAP ? HEAP_NOTE_MOVED
									 : HEAP_NOTE_ALLOCATED,
					 .size = size_asked(probe, arguments) } };
}

/* Returning 0 keeps the probe's event from taking a sample. */
SEC("uprobe")
int on_probe(void *registers)
{
	struct thread *thread = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL,
						     BPF_LOCAL_STORAGE_GET_F_CREATE);
	enum heap_probe probe = (u32)bpf_get_attach_cookie(registers);

	if (!thread || !state.is_ready)
		return 0;
	__sync_fetch_and_add(&state.nr_traps, 1);
	bpf_probe_read_kernel(thread->registers, settings.places.nr_words * sizeof(u64), registers);
	thread->pid = current_pid();
	thread->message = (struct heap_message){ .kind = HEAP_MESSAGE_NOTE,
						 .tid = current_tid(),
						 .cpu = (s32)bpf_get_smp_processor_id(),
						 .time_ns = bpf_ktime_get_ns() };

	/* calloc() leaves the rest to memset(), which returns its first argument. */
	bool is_clearing = probe == PROBE_JUMP_AWAY && thread->call.probe == PROBE_CALLOC &&
			   !(u32)saved(thread, settings.places.arguments[1]);

	if (probe == PROBE_RETURN || is_clearing)
		on_return(thread, saved(thread, is_clearing ? settings.places.arguments[0]
							    : settings.places.result));
	else if (probe != PROBE_JUMP_AWAY)
		on_entry(thread, probe);
	else if (saved(thread, settings.places.sp) == thread->call.sp)
		thread->call.sp = 0;
	return 0;
}
