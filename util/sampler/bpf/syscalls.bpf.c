/*
 * Follows the system calls of the watched threads. Each is paired with its exit here, and then
 * added to the sums, or written into the samples' rings as one record, or both.
 *
 * A call that the sums have no room for is written too, so the two together count every call once.
 */
#include "util/sampler/bpf/common.bpf.h"

#include "util/sampler/bpf/syscalls.h"
#include "util/sampler/bpf/waits.h"

/* The kernel's own numbers. */
enum {
	TASK_RUNNING = 0,
	SIGKILL = 9,
	X86_TS_COMPAT = 2,
	ARM64_PSR_MODE32 = 0x10,
	I386_SOCKETCALL = 102,
};

/* The kernel's own structures. libbpf finds their members' places when it loads the program. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct pt_regs {
	unsigned long orig_ax, di, si, dx, r10, r8, r9, bx, cx, bp; /* x86-64 */
	u64 regs[31], orig_x0, pstate;				    /* arm64 */
	s32 syscallno;
};

struct thread_info {
	u32 status; /* x86-64 */
};

typedef struct {
	unsigned long sig[1];
} sigset_t;

struct sigpending {
	sigset_t signal;
};

struct mm_struct {
	unsigned long arg_start, arg_end;
};

struct task_struct {
	struct thread_info thread_info;
	/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the kernel's */
	unsigned int __state;
	int pid, tgid;
	struct pid *thread_pid;
	struct task_struct *group_leader;
	struct mm_struct *mm;
	struct sigpending pending;
	struct files_struct *files;
	struct fs_struct *fs;
};

struct linux_binprm {
	const char *filename;
};

struct bpf_iter__task {
	struct task_struct *task;
};
#pragma clang attribute pop

DEFINE_MAP(plans, BPF_MAP_TYPE_ARRAY, u32, struct syscall_plan, NR_PLANS, 0);
DEFINE_MAP(threads, BPF_MAP_TYPE_HASH, s32, struct copying_thread, MOST_WATCHED_THREADS,
	   BPF_F_NO_PREALLOC);
DEFINE_MAP(sums, BPF_MAP_TYPE_HASH, struct call_sums_key, struct call_sums, MOST_SUMS,
	   BPF_F_NO_PREALLOC);
/* By the address of a task in an exec: the id that it may be about to give up. */
DEFINE_MAP(old_tids, BPF_MAP_TYPE_LRU_HASH, u64, s32, 1024, 0);
DEFINE_MAP(steps, BPF_MAP_TYPE_PROG_ARRAY, u32, u32, NR_NOTE_STEPS, 0);
DEFINE_MAP(outputs, BPF_MAP_TYPE_PERF_EVENT_ARRAY, u32, u32, 1, 0);

const volatile struct syscall_settings settings SEC(".rodata.settings");
volatile struct syscall_control control SEC(".data.control");
struct syscall_losses losses SEC(".data.losses");

#include "util/sampler/bpf/copies.bpf.h"
#include "util/sampler/bpf/watching.bpf.h"

typedef struct bpf_raw_tracepoint_args tracepoint;

static void count_loss(bool is_summed)
{
	if (settings.writes)
		__sync_fetch_and_add(&losses.unwritten, 1);
	if (!is_summed)
		__sync_fetch_and_add(&losses.uncounted, 1);
}

/* Which threads are watched. */

static struct traced_thread *find_thread(s32 tid)
{
	return bpf_map_lookup_elem(&threads, &tid);
}

static __noinline struct traced_thread *watch_thread(s32 pid, s32 tid)
{
	static const struct copying_thread blank;

	bpf_map_update_elem(&threads, &tid, &blank, BPF_ANY);

	struct traced_thread *thread = find_thread(tid);

	if (thread)
		thread->pid = pid;
	else
		count_loss(false);
	return thread;
}

/* For a thread that has not been met before. */
static __always_inline struct traced_thread *watch_current(s32 tid)
{
	s32 pid = settings.watch.watches_all && tid ? current_pid() : 0;

	return pid && pid != settings.own_pid && is_in_watched_cgroup() ? watch_thread(pid, tid)
									: NULL;
}

SEC("raw_tp")
int on_fork(tracepoint *context)
{
	struct task_struct *child = (struct task_struct *)context->args[1];

	if (!settings.watch.watches_all && find_thread(current_tid()) &&
	    settings.watch.follows_children)
		watch_thread(pid_of(child), tid_of(child));
	return 0;
}

SEC("raw_tp")
int on_thread_exit(tracepoint *context)
{
	s32 tid = current_tid();

	if (find_thread(tid))
		bpf_map_delete_elem(&threads, &tid);
	return 0;
}

/* Which call a thread is in. */

struct call_id {
	u32 abi, number;
};

static __always_inline struct pt_regs *registers_of(struct task_struct *task)
{
	return (struct pt_regs *)bpf_task_pt_regs(task);
}

static __always_inline bool is_x86(void)
{
	return bpf_core_field_exists(((struct pt_regs *)NULL)->orig_ax);
}

/* Negative unless the thread is in one. */
static __always_inline s32 saved_number(struct task_struct *task)
{
	return is_x86() ? (s32)registers_of(task)->orig_ax : registers_of(task)->syscallno;
}

/* A 64-bit program can make 32-bit calls too. */
static __always_inline struct call_id identify(struct task_struct *task, u32 number)
{
	if (!is_x86())
		return (struct call_id){ .abi = registers_of(task)->pstate & ARM64_PSR_MODE32
							? ABI_OTHER
							: ABI_ARM64,
					 .number = number };
	if (!(task->thread_info.status & X86_TS_COMPAT))
		return (struct call_id){ .abi = ABI_X86_64, .number = number };

	u32 inner = FIRST_SOCKETCALL + (u32)registers_of(task)->bx;
	bool is_inner =
		number == I386_SOCKETCALL && inner > FIRST_SOCKETCALL && inner <= LAST_SOCKETCALL;

	return (struct call_id){ .abi = ABI_I386, .number = is_inner ? inner : number };
}

static __always_inline const struct syscall_plan *plan_of(u32 abi, u32 number)
{
	u32 index = abi < NR_SYSCALL_ABIS && number < NR_SYSCALL_NUMBERS
			    ? abi * NR_SYSCALL_NUMBERS + number
			    : UNKNOWN_PLAN;

	return bpf_map_lookup_elem(&plans, &index);
}

static __always_inline void read_arguments(struct task_struct *task, struct syscall_record *record)
{
	struct pt_regs *saved = registers_of(task);
	u64 *to = record->arguments;
	u32 words[NR_SYSCALL_ARGUMENTS];

	if (!is_x86()) {
		bpf_core_read(to, sizeof(record->arguments), &saved->regs[0]);
		to[0] = BPF_CORE_READ(saved, orig_x0);
	} else if (record->abi == ABI_X86_64) {
		to[0] = saved->di;
		to[1] = saved->si;
		to[2] = saved->dx;
		to[3] = saved->r10;
		to[4] = saved->r8;
		to[5] = saved->r9;
	} else if (record->number > FIRST_SOCKETCALL && record->number <= LAST_SOCKETCALL) {
		bpf_probe_read_user(words, sizeof(words), (const void *)(u64)(u32)saved->cx);
		for (u32 i = 0; i < NR_SYSCALL_ARGUMENTS; i++)
			to[i] = words[i];
	} else {
		to[0] = (u32)saved->bx;
		to[1] = (u32)saved->cx;
		to[2] = (u32)saved->dx;
		to[3] = (u32)saved->si;
		to[4] = (u32)saved->di;
		to[5] = (u32)saved->bp;
	}
}

static __always_inline void start_record(struct traced_thread *thread, struct task_struct *task,
					 struct call_id id, enum syscall_flags flags)
{
	struct syscall_record *record = &thread->record;

	thread->enabled_ns = control.enabled_ns;
	thread->unread = 0;
	record->abi = id.abi;
	record->number = id.number;
	record->flags = flags;
	record->result = 0;
	record->duration_ns = record->copies_size = 0;
	if (settings.writes)
		read_arguments(task, record);
}

enum moment {
	AT_ENTRY,
	AT_EXIT,
	FROM_OUTSIDE, /* where the thread's memory is not mapped */
};

struct slot_loop {
	struct copying_thread *own;
	const struct syscall_plan *plan;
	u64 task;
	enum moment moment;
};

/* A call has brought in what it reads, so what was not there at its entry is at its exit. */
static long copy_slot(u64 slot, struct slot_loop *loop)
{
	struct traced_thread *thread = &loop->own->thread;
	const struct syscall_record *record = &thread->record;

	asm volatile("" : "+r"(slot));
	if (slot >= NR_SYSCALL_SLOTS)
		return true;

	enum copy_order order = loop->plan->copies[slot];
	bool is_output = slot == RESULT_SLOT || order >= COPY_AS_RESULT_SAYS;
	bool is_due = is_output ? loop->moment == AT_EXIT && record->result >= 0 &&
					  syscall_record__has_result(record)
				: loop->moment != AT_EXIT || (thread->unread >> slot & 1);

	if (!order || !is_due)
		return false;
	/* The result lies just after the arguments. */
	if (order == COPY_DESCRIPTOR)
		copy_descriptor(loop->own, slot, record->arguments[slot], loop->task);
	else if (loop->moment != FROM_OUTSIDE && !copy_memory(loop->own, slot, order))
		thread->unread |= 1 << slot;
	return false;
}

static __always_inline void make_copies(struct traced_thread *thread, struct task_struct *task,
					const struct syscall_plan *plan, enum moment moment)
{
	struct slot_loop loop = { .own = (struct copying_thread *)thread,
				  .plan = plan,
				  .moment = moment };

	if (!settings.writes ||
	    !(thread->unread || (moment == AT_EXIT ? plan->has_outputs : plan->has_inputs)))
		return;
	/* A global function takes no pointer into the kernel, so it is made a number. */
	bpf_probe_read_kernel(&loop.task, sizeof(loop.task), &task);
	bpf_loop(NR_SYSCALL_SLOTS, copy_slot, &loop, 0);
}

/* Writing. */

static __always_inline void write_record(void *context, struct traced_thread *thread)
{
	struct syscall_record *record = &thread->record;
	u64 copies_size = settings.writes ? record->copies_size : 0;

	asm volatile("" : "+r"(copies_size));
	if (copies_size > COPIES_CAPACITY ||
	    bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, record,
				  sizeof(*record) + (settings.writes ? copies_size : 0)))
		count_loss(record->flags & (SYSCALL_IS_SUMMED | SYSCALL_ONLY_BEGINS));
	record->flags &= ~SYSCALL_ONLY_BEGINS;
}

/* With the thread's readings before it. It may not return. */
static __always_inline void take_steps(void *context, struct traced_thread *thread)
{
	if (settings.writes_stacks)
		bpf_tail_call(context, &steps, STEP_TAKE_READINGS);
	write_record(context, thread);
}

SEC("raw_tp")
int after_readings(tracepoint *context)
{
	struct traced_thread *thread = find_thread(current_tid());

	if (thread)
		write_record(context, thread);
	return 0;
}

static __always_inline bool is_kept(const struct syscall_record *record)
{
	struct syscall_filter filter = { .longer_than_ns = settings.filter.longer_than_ns,
					 .only_failures = settings.filter.only_failures };

	return syscall_filter__keeps(filter, record) && is_on_watched_cpu() &&
	       is_in_watched_cgroup();
}

SEC("raw_tp")
int on_entry(tracepoint *context)
{
	if (!control.is_enabled && !control.starting_tid)
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();
	struct call_id id = identify(task, (u32)context->args[1]);
	const struct syscall_plan *plan = plan_of(id.abi, id.number);

	if (!plan || !(plan->is_wanted || plan->execs))
		return 0;

	s32 tid = current_tid();
	struct traced_thread *thread = find_thread(tid) ?: watch_current(tid);
	u64 address = bpf_get_current_task();

	if (!thread)
		return 0;
	if (plan->execs && tid != thread->pid)
		bpf_map_update_elem(&old_tids, &address, &tid, BPF_ANY);
	if (!plan->is_wanted)
		return 0;
	start_record(thread, task, id, 0);
	make_copies(thread, task, plan, AT_ENTRY);
	thread->record.start_ns = bpf_ktime_get_ns();
	if (!plan->exits)
		open_call__enter(&thread->call, thread->record.start_ns, NULL);
	/* After an exec, the stack that led to it is gone. */
	if (!(plan->exits ? settings.writes : plan->execs && settings.writes_stacks) ||
	    !control.is_enabled || !is_kept(&thread->record))
		return 0;
	thread->record.flags |= SYSCALL_ONLY_BEGINS;
	take_steps(context, thread);
	return 0;
}

/* A forked child often has not touched the strings that it passes. The kernel still has them. */
static __always_inline void copy_from_exec(struct copying_thread *own, struct linux_binprm *program)
{
	const struct syscall_plan *plan =
		plan_of(own->thread.record.abi, own->thread.record.number);

	if (!plan)
		return;

	struct mm_struct *memory = bpf_get_current_task_btf()->mm;
	u32 unread = own->thread.unread, first = plan->copies[0] == COPY_STRING ? 0 : 1;
	u64 start = BPF_CORE_READ(memory, arg_start);
	struct copying copying = begin_copy(own);
	void *room = room_for(own, LONGEST_COPY);
	long size = room ? bpf_probe_read_kernel_str(room, LONGEST_COPY,
						     BPF_CORE_READ(program, filename))
			 : 0;

	own->thread.record.copies_size += size > 0 ? size : 0;
	end_copy(&copying, first, COPIED_MEMORY, size > 0 && (unread >> first & 1));
	copying = begin_copy(own);
	end_copy(&copying, first + 1, COPIED_MEMORY,
		 (unread >> first & 2) &&
			 add_bytes(&copying, start, BPF_CORE_READ(memory, arg_end) - start));
	own->thread.unread = 0;
}

/* A thread that is not its process's first takes that one's id, which was given up at its exit. */
SEC("raw_tp")
int on_exec(tracepoint *context)
{
	u64 address = bpf_get_current_task();
	const s32 *old_tid = bpf_map_lookup_elem(&old_tids, &address);
	struct traced_thread *thread = old_tid ? find_thread(*old_tid) : NULL;
	s32 tid = current_tid();

	if (thread && old_tid && *old_tid != tid && thread->pid == tid) {
		bpf_map_update_elem(&threads, &tid, thread, BPF_ANY);
		bpf_map_delete_elem(&threads, old_tid);
	}
	if (tid && tid == control.starting_tid) {
		control.is_enabled = true;
		control.starting_tid = 0;
	}
	thread = find_thread(tid);
	if (settings.writes && thread && thread->unread && open_call__is_open(&thread->call))
		copy_from_exec((struct copying_thread *)thread,
			       (struct linux_binprm *)context->args[2]);
	return 0;
}

static __always_inline bool is_in_call(const struct traced_thread *thread)
{
	return thread->enabled_ns == control.enabled_ns && open_call__is_open(&thread->call);
}

/*
 * An exit comes without its entry if the call began before the tracing did, if seccomp refused it,
 * or in a new thread. Returns the thread, with that call open, unless it is to be left out.
 */
static __always_inline struct traced_thread *open_late(struct traced_thread *thread, s32 tid,
						       s64 result)
{
	struct task_struct *task = bpf_get_current_task_btf();
	bool was_seen = thread && thread->enabled_ns == control.enabled_ns;
	s32 number = saved_number(task);
	struct call_id id = identify(task, (u32)number);
	const struct syscall_plan *plan = plan_of(id.abi, id.number);

	if (thread) {
		thread->enabled_ns = control.enabled_ns;
		thread->call = (struct open_call){ 0 };
	}
	if (number < 0 || !plan || !plan->is_wanted || ((plan->forks || plan->execs) && !result))
		return NULL;
	thread = thread ?: watch_current(tid);
	if (!thread)
		return NULL;
	start_record(thread, task, id, was_seen ? 0 : SYSCALL_BEGAN_EARLIER);
	make_copies(thread, task, plan, AT_ENTRY);
	open_call__enter(&thread->call, was_seen ? bpf_ktime_get_ns() : control.enabled_ns, NULL);
	return thread;
}

static __always_inline bool add_to_sums(const struct traced_thread *thread, s32 tid,
					const struct call_time *time)
{
	const struct syscall_record *record = &thread->record;

	return syscall_record__has_result(record) &&
	       call_sums__count(&sums,
				(struct call_key){ .pid = thread->pid,
						   .tid = tid,
						   .callee = syscall_record__id(record),
						   .errnum = syscall_record__errno(record) },
				time);
}

SEC("raw_tp")
int on_exit(tracepoint *context)
{
	if (!control.is_enabled)
		return 0;

	s32 tid = current_tid();
	s64 result = (s64)context->args[1];
	struct traced_thread *thread = find_thread(tid);
	struct call_time time;

	if (!thread && !settings.watch.watches_all)
		return 0;
	if (!thread || !is_in_call(thread))
		thread = open_late(thread, tid, result);
	if (!thread || !open_call__leave(&thread->call, bpf_ktime_get_ns(), NULL, &time))
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();
	struct syscall_record *record = &thread->record;

	record->start_ns = time.start_ns;
	record->duration_ns = time.ns;
	record->result = syscall_abi__result(record->abi, result);
	if (task->pending.signal.sig[0] & 1 << (SIGKILL - 1))
		record->flags |= SYSCALL_UNFINISHED;
	if (!is_kept(record))
		return 0;
	if (settings.sums && add_to_sums(thread, tid, &time))
		record->flags |= SYSCALL_IS_SUMMED;
	if (!settings.writes && (record->flags & SYSCALL_IS_SUMMED))
		return 0;

	const struct syscall_plan *plan = plan_of(record->abi, record->number);

	if (plan)
		make_copies(thread, task, plan, AT_EXIT);
	take_steps(context, thread);
	return 0;
}

/* Runs when prof asks, at the end: opens the calls in which threads have slept all along. */
SEC("iter/task")
int find_sleepers(struct bpf_iter__task *iterator)
{
	struct task_struct *task = iterator->task;

	if (!task || task->__state == TASK_RUNNING || !task->mm)
		return 0;

	struct traced_thread *thread = find_thread(tid_of(task));
	s32 number = saved_number(task);
	struct call_id id = identify(task, (u32)number);
	const struct syscall_plan *plan = plan_of(id.abi, id.number);

	if (!thread || thread->enabled_ns == control.enabled_ns || number < 0 || !plan ||
	    !plan->is_wanted)
		return 0;
	start_record(thread, task, id, SYSCALL_BEGAN_EARLIER);
	make_copies(thread, task, plan, FROM_OUTSIDE);
	open_call__enter(&thread->call, control.enabled_ns, NULL);
	return 0;
}
