/*
 * Runs just before the kernel writes a sample, and puts readings into the same ring: the stack, if
 * the kernel's copy will not hold it, and the script frames.
 */
#include "util/sampler/bpf/common.bpf.h"

#include "util/runtime/script-walk.h"
#include "util/runtime/thinning.h"
#include "util/sampler/bpf/reader.h"
#include "util/sampler/bpf/waits.h"

#ifndef READS_V8
#define READS_V8 false
#endif

enum {
	PAGE_SIZE = 4096,
	/* A sample may read this much on average. One that reads more stands for several. */
	BYTES_PER_SAMPLE = 128 * 1024,
	BYTES_PER_SCRIPT_FRAME = 512, /* which costs as much to read */
	BYTES_PER_V8_FRAME = 4096,    /* whose objects lie all over the heap */
	BYTES_PER_SCRIPT_STEP = 64,   /* such as passing over another thread's state */
	/* Events that fire each time must each have a stack, so it cannot be as large. */
	LARGEST_UNPACED_STACK = 256 * 1024,
};

enum verdict {
	DROP_SAMPLE,
	KEEP_SAMPLE
};

/* The kernel's own structures. libbpf finds their members' places when it loads the program. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct pt_regs {
	unsigned long sp;
	unsigned long ip, bp, r9, r12, r13; /* x86-64 */
};

struct mm_struct {
	unsigned long start_code, start_stack;
};

struct vm_area_struct {
	unsigned long vm_end;
};

struct thread_struct {
	unsigned long fsbase; /* x86-64 */
	struct {
		unsigned long tp_value; /* arm64 */
	} uw;
};

struct task_struct {
	struct mm_struct *mm;
	struct thread_struct thread;
};

struct perf_sample_data {
	u64 period;
};

struct bpf_perf_event_data_kern {
	struct perf_sample_data *data;
};
#pragma clang attribute pop

struct thread {
	u64 script_state;
	u64 shared_serial; /* of the last layout that it put into `inherited` */
	struct thinning thinning;
	u32 script_cost; /* of the last walk, in bytes */
};

/* The loader sizes these two by the number of CPUs. A sample may interrupt a wait's walk. */
DEFINE_MAP(outputs, BPF_MAP_TYPE_PERF_EVENT_ARRAY, u32, u32, 1, 0);
DEFINE_MAP(walks, BPF_MAP_TYPE_ARRAY, u32, struct script_walk, 1, 0);
DEFINE_MAP(layouts, BPF_MAP_TYPE_HASH, u32, struct script_layout, MOST_PROCESSES,
	   BPF_F_NO_PREALLOC);
/* For a forked process that prof has yet to hear of. The key is from image_of(). */
DEFINE_MAP(inherited, BPF_MAP_TYPE_LRU_HASH, u64, struct script_layout, 1024, 0);
DEFINE_MAP(threads, BPF_MAP_TYPE_LRU_HASH, u32, struct thread, 4096, 0);
DEFINE_MAP(notes, BPF_MAP_TYPE_LRU_HASH, u64, u64, 32768, 0);

/* The loader puts that of waits.bpf.c in its place. */
DEFINE_MAP(steps, BPF_MAP_TYPE_PROG_ARRAY, u32, u32, NR_NOTE_STEPS, 0);

const volatile struct reader_settings settings SEC(".rodata.settings");

/* What the steps of a loop share. */
struct loop {
	void *event;
	struct script_walk *walk;
	u64 address, end;
};

#include "util/sampler/bpf/script-io.bpf.h"

static bool script_walk__emit(void *output, const struct reading *reading, u32 size)
{
	return bpf_perf_event_output(output, &outputs, BPF_F_CURRENT_CPU, (void *)reading, size) ==
	       0;
}

/*
 * Each engine has its own, so that their locals are not in one frame. A chain of calls may have 512
 * bytes of stack, and Linux 6.1 rounds each frame up to 32.
 */
static __attribute__((flatten)) long step_python(u32 index, struct loop *loop)
{
	return !script_walk__step(loop->walk, ENGINE_CPYTHON, loop->event);
}

static __attribute__((flatten)) long step_v8(u32 index, struct loop *loop)
{
	return !script_walk__step(loop->walk, ENGINE_V8, loop->event);
}

/* A page that was never touched cannot be read, and counts as the zeroes that it holds. */
static long step_stack(u32 index, struct loop *loop)
{
	struct script_walk *walk = loop->walk;
	u64 address = loop->address + (u64)index * PAGE_SIZE;
	u32 at = index * PAGE_SIZE % LARGEST_READING;

	if (!at)
		walk->other_header = (struct reading){ .kind = READING_STACK, .value = address };
	bpf_probe_read_user(walk->other + (at & (LARGEST_READING - PAGE_SIZE)), PAGE_SIZE,
			    (const void *)address);
	walk->other_header.size = at + PAGE_SIZE;
	if (at + PAGE_SIZE < LARGEST_READING && address + PAGE_SIZE < loop->end)
		return false;
	return !script_walk__flush(loop->event, &walk->other_header, LARGEST_READING);
}

static long note_map_end(struct task_struct *task, struct vm_area_struct *map, u64 *end)
{
	*end = BPF_CORE_READ(map, vm_end);
	return 0;
}

/* A number that a fork keeps and an exec changes. */
static u64 image_of(struct task_struct *task)
{
	return BPF_CORE_READ(task, mm, start_stack) ^ BPF_CORE_READ(task, mm, start_code) << 16;
}

/*
 * Sets the pages of the stack that are in use, if they are more than the kernel copies and few
 * enough to read. A thread's local storage lies at the top of its stack, also in a process that it
 * forked. Of other stacks, such as a fiber's, nothing tells the top.
 */
static void find_deep_stack(struct task_struct *task, u32 largest, struct loop *loop)
{
	u64 sp = BPF_CORE_READ((struct pt_regs *)bpf_task_pt_regs(task), sp), map_end = 0;
	u64 top = thread_pointer_of(task);

	if (top - sp > largest)
		top = BPF_CORE_READ(task, mm, start_stack);
	if (!settings.copied_size || top - sp <= settings.copied_size || top - sp > largest)
		return;
	bpf_find_vma(task, sp, note_map_end, &map_end, 0);
	if (map_end && map_end < top)
		return;
	loop->address = sp & -(u64)PAGE_SIZE;
	loop->end = top;
}

static bool identify_task(struct bpf_pidns_info *ids)
{
	u64 both = bpf_get_current_pid_tgid();

	*ids = (struct bpf_pidns_info){ .pid = (u32)both, .tgid = both >> 32 };
	return !settings.namespace_inode ||
	       bpf_get_ns_current_pid_tgid(settings.namespace_device, settings.namespace_inode, ids,
					   sizeof(*ids)) == 0;
}

/* False if the sample is not to be taken. */
static bool thin_out(void *event, struct thread *thread, u64 cost, u64 period)
{
	u64 taken = thinning__period(&thread->thinning, period, cost, BYTES_PER_SAMPLE);
	struct reading skipped = { .kind = READING_SKIPPED, .value = taken - period };

	if (taken && taken != period)
		script_walk__emit(event, &skipped, sizeof(skipped));
	return taken;
}

static void read_registers(struct task_struct *task, struct script_registers *registers)
{
	struct pt_regs *saved = (struct pt_regs *)bpf_task_pt_regs(task);

	registers->thread_pointer = thread_pointer_of(task);
	if (!bpf_core_field_exists(saved->r13))
		return;
	registers->pc = BPF_CORE_READ(saved, ip);
	registers->sp = BPF_CORE_READ(saved, sp);
	registers->fp = BPF_CORE_READ(saved, bp);
	registers->r9 = BPF_CORE_READ(saved, r9);
	registers->r12 = BPF_CORE_READ(saved, r12);
	registers->r13 = BPF_CORE_READ(saved, r13);
}

static void read_script(struct loop *loop, struct thread *thread)
{
	struct script_walk *walk = loop->walk;

	walk->most_frames = settings.most_frames;
	walk->thread_state = thread->script_state;
	script_walk__start(walk);

	u32 nr_steps = READS_V8 && walk->layout.engine == ENGINE_V8
			       ? (u32)bpf_loop(MOST_SCRIPT_STEPS, step_v8, loop, 0)
			       : (u32)bpf_loop(MOST_SCRIPT_STEPS, step_python, loop, 0);

	thread->script_state = walk->thread_state;
	thread->script_cost =
		walk->nr_frames * (walk->layout.engine == ENGINE_V8 ? BYTES_PER_V8_FRAME
								    : BYTES_PER_SCRIPT_FRAME) +
		nr_steps * BYTES_PER_SCRIPT_STEP;
}

static __always_inline enum verdict take_readings(void *event, u64 period, enum walk_owner owner)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u32 slot = bpf_get_smp_processor_id() * NR_WALK_OWNERS + owner;
	struct loop loop = { .event = event, .walk = bpf_map_lookup_elem(&walks, &slot) };
	struct bpf_pidns_info ids;

	if (!loop.walk || !BPF_CORE_READ(task, mm) || !identify_task(&ids))
		return KEEP_SAMPLE;
	find_deep_stack(task, period > 1 ? settings.largest_stack : LARGEST_UNPACED_STACK, &loop);

	u64 image = image_of(task);
	const struct script_layout *own = bpf_map_lookup_elem(&layouts, &ids.tgid);
	const struct script_layout *layout = own ?: bpf_map_lookup_elem(&inherited, &image);
	u64 stack_size = loop.end - loop.address;
	struct thread *thread = bpf_map_lookup_elem(&threads, &ids.pid);

	if (!thread && (layout || stack_size)) {
		bpf_map_update_elem(&threads, &ids.pid, &(struct thread){ 0 }, BPF_ANY);
		thread = bpf_map_lookup_elem(&threads, &ids.pid);
	}
	if (!thread)
		return KEEP_SAMPLE;
	if (settings.may_skip && period > 1 &&
	    !thin_out(event, thread, stack_size + (layout ? thread->script_cost : 0), period))
		return DROP_SAMPLE;
	/* Linux 6.12 and 6.18 refuse a program with a loop that its settings give no steps. */
	if (stack_size)
		bpf_loop((stack_size + PAGE_SIZE - 1) / PAGE_SIZE, step_stack, &loop, 0);
	if (!layout)
		return KEEP_SAMPLE;
	loop.walk->layout = *layout;
	if (!own) {
		loop.walk->layout.serial ^= (u64)ids.tgid << 32;
	} else if (thread->shared_serial != own->serial) {
		thread->shared_serial = own->serial;
		bpf_map_update_elem(&inherited, &image, own, BPF_ANY);
	}
	loop.walk->tid = ids.pid;
	read_registers(task, &loop.walk->registers);
	read_script(&loop, thread);
	return KEEP_SAMPLE;
}

SEC("perf_event")
int read_sample(struct bpf_perf_event_data_kern *event)
{
	return take_readings(event, BPF_CORE_READ(event, data, period), WALK_OF_SAMPLE);
}

SEC("raw_tp")
int read_wait(struct bpf_raw_tracepoint_args *tracepoint)
{
	take_readings(tracepoint, 1, WALK_OF_WAIT);
	bpf_tail_call(tracepoint, &steps, STEP_WRITE_NOTE);
	return 0;
}
