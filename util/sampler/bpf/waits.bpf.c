/*
 * Follows the waits of the watched threads, and writes notes of them into the samples' rings.
 *
 * A wait usually gets three: at its begin, at its wakeup and at its end. A stack costs more than
 * ten switches, though. So where they come in floods, nothing is written until a wait has ended and
 * its length is known. A long one then gets its note, with the stack, which is still the same. The
 * short ones are summed, and at random points of that summed time, the wait that holds the point is
 * picked to stand for the time up to the next.
 */
#include "util/sampler/bpf/common.bpf.h"

#include "util/sampler/bpf/waits.h"

#include <linux/futex.h>

#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL

/* A flood is a thread's waits coming faster than the first, on a CPU that beats the second. */
#define CALM_THREAD_NS (5 * NSEC_PER_MSEC)
#define CALM_CPU_NS (500 * NSEC_PER_USEC)
/* A CPU takes a pick this often. More threads get fewer picks each, down to the longest period. */
#define PICK_NS (4 * NSEC_PER_MSEC)
#define LONGEST_PICK_PERIOD_NS (100 * NSEC_PER_MSEC)
/* After this long, the last pick no longer says what a thread waits for. */
#define STALE_PICK_NS (1000 * NSEC_PER_MSEC)

enum {
	/* So many waits in a burst are no flood yet. */
	THREAD_BURST = 8,
	CPU_BURST = 100,
};

/* The kernel's own numbers. */
enum {
	TASK_RUNNING = 0,
	PF_EXITING = 4,
	VM_SHARED = 8,
	LCB_F_SPIN = 1,
	LOCK_OWNER_FLAGS = 7,
	RWSEM_READER_OWNED = 1,
	X86_USER_CS = 0x33,
	ARM64_PSR_MODE32 = 0x10,
};

enum softirq {
	TIMER_SOFTIRQ = 1,
	NET_TX_SOFTIRQ = 2,
	NET_RX_SOFTIRQ = 3,
	BLOCK_SOFTIRQ = 4,
	HRTIMER_SOFTIRQ = 8,
};

/* The kernel's own structures. libbpf finds their members' places when it loads the program. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct pt_regs {
	unsigned long orig_ax, di, si, dx, cs; /* x86-64 */
	u64 regs[31], orig_x0, pstate;	       /* arm64 */
	s32 syscallno;
};

typedef struct {
	s64 counter;
} atomic_long_t;

struct mutex {
	atomic_long_t owner;
};

struct rw_semaphore {
	atomic_long_t owner;
};

struct mm_struct {
	struct rw_semaphore mmap_lock;
};

struct super_block {
	u32 s_dev;
};

struct inode {
	struct super_block *i_sb;
	unsigned long i_ino;
};

struct file {
	struct inode *f_inode;
};

struct vm_area_struct {
	unsigned long vm_start, vm_flags, vm_pgoff;
	struct file *vm_file;
};

struct task_struct {
	/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the kernel's */
	unsigned int __state, flags;
	unsigned int in_iowait : 1;
	int pid, tgid;
	struct pid *thread_pid;
	struct task_struct *group_leader;
	struct mm_struct *mm;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};
#pragma clang attribute pop

struct cpu_state {
	u8 in_interrupt, in_timer, in_softirq, softirq;
	s32 sender; /* the kernel's id of the thread that raised NET_RX_SOFTIRQ; 0 for a device */
	struct pace waits, picks;
	struct wait_note note; /* the one that is going through the steps */
	/* For the thread that is just taking the CPU. Its tid is 0 if there is none. */
	struct wait_note late_note;
};

DEFINE_MAP(cpus, BPF_MAP_TYPE_PERCPU_ARRAY, u32, struct cpu_state, 1, 0);
DEFINE_MAP(threads, BPF_MAP_TYPE_HASH, s32, struct watched_thread, MOST_WATCHED_THREADS,
	   BPF_F_NO_PREALLOC);
DEFINE_MAP(steps, BPF_MAP_TYPE_PROG_ARRAY, u32, u32, NR_NOTE_STEPS, 0);
/* The loader sizes these by the number of CPUs. */
DEFINE_MAP(without_stack, BPF_MAP_TYPE_PERF_EVENT_ARRAY, u32, u32, 1, 0);
DEFINE_MAP(with_kernel_stack, BPF_MAP_TYPE_PERF_EVENT_ARRAY, u32, u32, 1, 0);
DEFINE_MAP(with_stack, BPF_MAP_TYPE_PERF_EVENT_ARRAY, u32, u32, 1, 0);

const volatile struct wait_settings settings SEC(".rodata.settings");
volatile struct wait_control control SEC(".data.control");

#include "util/sampler/bpf/watching.bpf.h"

typedef struct bpf_raw_tracepoint_args tracepoint;

static struct cpu_state *this_cpu(void)
{
	u32 only = 0;

	return bpf_map_lookup_elem(&cpus, &only);
}

static struct watched_thread *find_thread(s32 tid)
{
	return bpf_map_lookup_elem(&threads, &tid);
}

static __noinline void watch_thread(struct task_struct *task, s32 tid, bool is_new)
{
	bpf_map_update_elem(&threads, &tid,
			    &(struct watched_thread){ .pid = pid_of(task), .is_new = is_new },
			    BPF_ANY);
}

static bool write_note(void *context, void *outputs, struct wait_note *note)
{
	return bpf_perf_event_output(context, outputs, BPF_F_CURRENT_CPU, note, sizeof(*note)) == 0;
}

/* A stack may not fit into the ring. One for a begin can still be had at the end. */
static void write_cpu_note(void *context, struct cpu_state *cpu)
{
	if (write_note(context, &with_stack, &cpu->note))
		return;

	struct watched_thread *thread = find_thread(cpu->note.tid);

	if (thread && cpu->note.kind == NOTE_BEGIN)
		thread->has_begin_note = false;
	else
		write_note(context, &without_stack, &cpu->note);
}

/* Writes the CPU's note with the current thread's stack and readings. It may not return. */
static __always_inline void take_steps(void *context, struct cpu_state *cpu)
{
	bpf_tail_call(context, &steps, STEP_TAKE_READINGS);
	write_cpu_note(context, cpu);
}

SEC("raw_tp")
int after_readings(tracepoint *context)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		write_cpu_note(context, cpu);
	return 0;
}

static void start_note(struct wait_note *note, enum wait_note_kind kind, s32 tid,
		       const struct watched_thread *thread, u64 now_ns)
{
	note->kind = kind;
	note->is_preempted = thread->is_preempted;
	note->pid = thread->pid;
	note->tid = tid;
	note->since_ns = thread->out_since_ns;
	note->time_ns = now_ns;
	note->waker = thread->waker;
}

/* What a thread waits on. */

static long read_shared_place(struct task_struct *task, struct vm_area_struct *map,
			      struct wait_site **context)
{
	struct wait_site *site = *context;
	struct inode *inode = BPF_CORE_READ(map, vm_file, f_inode);

	if (!(BPF_CORE_READ(map, vm_flags) & VM_SHARED))
		return 0;
	site->shared.device = BPF_CORE_READ(inode, i_sb, s_dev);
	site->shared.inode = BPF_CORE_READ(inode, i_ino);
	site->shared.offset = (BPF_CORE_READ(map, vm_pgoff) << settings.page_shift) +
			      site->arguments[0] - BPF_CORE_READ(map, vm_start);
	return 0;
}

/* The calls of 32-bit programs have other numbers. */
static void read_call(struct task_struct *task, struct wait_site *site)
{
	struct pt_regs *user = (struct pt_regs *)bpf_task_pt_regs(task);

	if (bpf_core_field_exists(user->orig_ax)) {
		site->call = BPF_CORE_READ(user, cs) == X86_USER_CS ? BPF_CORE_READ(user, orig_ax)
								    : NO_CALL;
		site->arguments[0] = BPF_CORE_READ(user, di);
		site->arguments[1] = BPF_CORE_READ(user, si);
		site->arguments[2] = BPF_CORE_READ(user, dx);
	} else {
		site->call = BPF_CORE_READ(user, pstate) & ARM64_PSR_MODE32
				     ? NO_CALL
				     : (u64)BPF_CORE_READ(user, syscallno);
		site->arguments[0] = BPF_CORE_READ(user, orig_x0);
		site->arguments[1] = BPF_CORE_READ(user, regs[1]);
		site->arguments[2] = BPF_CORE_READ(user, regs[2]);
	}
}

static s32 find_lock_owner(u64 address, u32 flags)
{
	u64 owner = 0;

	if (flags & (KERNEL_LOCK_RT | KERNEL_LOCK_PERCPU))
		return 0;
	if (flags & KERNEL_LOCK_MUTEX) {
		owner = BPF_CORE_READ((struct mutex *)address, owner.counter);
	} else if (flags & (KERNEL_LOCK_READ | KERNEL_LOCK_WRITE)) {
		owner = BPF_CORE_READ((struct rw_semaphore *)address, owner.counter);
		owner = owner & RWSEM_READER_OWNED ? 0 : owner;
	}
	return tid_of((struct task_struct *)(owner & ~(u64)LOCK_OWNER_FLAGS));
}

/* For the current thread. */
static __noinline void read_site(const struct watched_thread *thread, struct wait_site *site)
{
	struct task_struct *task = bpf_get_current_task_btf();

	*site = (struct wait_site){ .call = NO_CALL };
	if (thread->is_preempted)
		return;
	if (thread->lock_address) {
		bool is_own_mmap = thread->lock_address == (u64)&BPF_CORE_READ(task, mm)->mmap_lock;

		site->lock_address = thread->lock_address;
		site->lock_flags = thread->lock_flags | (is_own_mmap ? KERNEL_LOCK_OWN_MMAP : 0);
		site->lock_owner = find_lock_owner(thread->lock_address, thread->lock_flags);
		return;
	}
	if (!BPF_CORE_READ(task, mm))
		return;
	read_call(task, site);
	if (site->call == settings.semop_call || site->call == settings.semtimedop_call)
		bpf_probe_read_user(site->memory, sizeof(site->memory), (void *)site->arguments[1]);
	if (site->call != settings.futex_call)
		return;
	bpf_probe_read_user(site->memory, sizeof(site->memory), (void *)site->arguments[0]);
	if (!(site->arguments[1] & FUTEX_PRIVATE_FLAG))
		bpf_find_vma(task, site->arguments[0], read_shared_place, &site, 0);
}

SEC("raw_tp")
int on_contention_begin(tracepoint *context)
{
	struct watched_thread *thread =
		context->args[1] & LCB_F_SPIN ? NULL : find_thread(current_tid());

	if (thread) {
		thread->lock_address = context->args[0];
		thread->lock_flags = (u32)context->args[1];
	}
	return 0;
}

SEC("raw_tp")
int on_contention_end(tracepoint *context)
{
	struct watched_thread *thread = find_thread(current_tid());

	if (thread && thread->lock_address == context->args[0])
		thread->lock_address = 0;
	return 0;
}

/* Floods. */

/* Counts an event, and returns how long the bucket now takes to drain: `most_ns` at most. */
static u64 pace__add(struct pace *pace, u64 now_ns, u64 event_ns, u64 most_ns)
{
	u64 level_ns = (pace->empty_at_ns > now_ns ? pace->empty_at_ns - now_ns : 0) + event_ns;

	level_ns = level_ns < most_ns ? level_ns : most_ns;
	pace->empty_at_ns = now_ns + level_ns;
	return level_ns;
}

static bool pace__is_fast(struct pace *pace, u64 now_ns, u64 calm_ns, u64 burst)
{
	return pace__add(pace, now_ns, calm_ns, 2 * burst * calm_ns) > burst * calm_ns;
}

/* The periods vary, so that the picks cannot fall into step with the program. */
static u64 draw_pick_period(struct cpu_state *cpu, u64 now_ns)
{
	u64 mean_ns = pace__add(&cpu->picks, now_ns, PICK_NS, LONGEST_PICK_PERIOD_NS);

	return mean_ns / 2 + bpf_get_prandom_u32() % mean_ns;
}

static __noinline bool write_bare_note(void *context, enum wait_note_kind kind, s32 tid,
				       const struct watched_thread *thread, u64 now_ns)
{
	struct wait_note note;

	__builtin_memset(&note, 0, sizeof(note));
	start_note(&note, kind, tid, thread, now_ns);
	note.sum = thread->sum;
	return write_note(context, &without_stack, &note);
}

static void flush_sum(void *context, s32 tid, struct watched_thread *thread)
{
	if (!thread->sum.since_ns)
		return;
	write_bare_note(context, NOTE_SUM, tid, thread, thread->sum.until_ns);
	thread->sum = (struct wait_sum){ 0 };
}

static void extend_sum(void *context, s32 tid, struct watched_thread *thread, u64 from_ns,
		       u64 to_ns)
{
	struct wait_sum *sum = &thread->sum;

	if (from_ns == to_ns)
		return;
	if (from_ns / SUM_SPAN_NS != sum->since_ns / SUM_SPAN_NS) {
		flush_sum(context, tid, thread);
		sum->since_ns = from_ns;
	}
	sum->until_ns = to_ns;
	sum->time_ns[thread->is_preempted & 1] += (u32)(to_ns - from_ns);
}

static __noinline void add_to_sums(void *context, s32 tid, struct watched_thread *thread,
				   u64 from_ns, u64 to_ns)
{
	u64 edge_ns = to_ns - to_ns % SUM_SPAN_NS;

	if (edge_ns > from_ns) {
		extend_sum(context, tid, thread, from_ns, edge_ns);
		from_ns = edge_ns;
	}
	extend_sum(context, tid, thread, from_ns, to_ns);
}

/* Returns whether the wait is picked. Its time before the point goes to the pick before. */
static bool sum_wait(void *context, struct cpu_state *cpu, s32 tid, struct watched_thread *thread,
		     u64 now_ns)
{
	u32 state = thread->is_preempted & 1;
	struct picking *picking = &thread->picking[state];
	u64 point_ns = thread->out_since_ns + picking->left_ns;
	bool is_picked = point_ns < now_ns;

	add_to_sums(context, tid, thread, thread->out_since_ns, is_picked ? point_ns : now_ns);
	if (is_picked) {
		flush_sum(context, tid, thread);
		add_to_sums(context, tid, thread, point_ns, now_ns);
		picking->left_ns = picking->period_ns - (now_ns - point_ns) % picking->period_ns;
		picking->period_ns = draw_pick_period(cpu, now_ns);
		picking->last_ns = now_ns;
	} else {
		picking->left_ns = point_ns - now_ns;
	}
	thread->sum.count[state]++;
	return is_picked;
}

/* prof looks after a flooding thread's last sum and last wait, so it must hear of the flood. */
static bool is_in_flood(void *context, struct cpu_state *cpu, s32 tid,
			struct watched_thread *thread, u64 now_ns)
{
	bool is_cpu_fast = pace__is_fast(&cpu->waits, now_ns, CALM_CPU_NS, CPU_BURST);
	struct picking *picking = &thread->picking[thread->is_preempted & 1];

	if (picking->last_ns + STALE_PICK_NS < now_ns)
		*picking = (struct picking){ .period_ns = PICK_NS };
	return pace__is_fast(&thread->pace, now_ns, CALM_THREAD_NS, THREAD_BURST) && is_cpu_fast &&
	       control.has_late_stacks && settings.short_ns &&
	       (thread->is_flooding || write_bare_note(context, NOTE_FLOOD, tid, thread, now_ns));
}

/* Switches. */

static void end_wait(void *context, struct cpu_state *cpu, s32 tid, struct watched_thread *thread,
		     u64 now_ns)
{
	enum wait_note_kind kind = NOTE_END;
	bool needs_stack = !thread->has_begin_note && control.has_late_stacks;

	if (thread->was_found_waiting && !thread->waker.kind)
		thread->is_preempted = true;
	if (thread->is_flooding && now_ns - thread->out_since_ns < settings.short_ns) {
		kind = NOTE_PICK;
		needs_stack = sum_wait(context, cpu, tid, thread, now_ns);
	} else {
		flush_sum(context, tid, thread);
		thread->is_flooding = false;
		if (!needs_stack)
			write_bare_note(context, NOTE_END, tid, thread, now_ns);
	}
	if (needs_stack)
		start_note(&cpu->late_note, kind, tid, thread, now_ns);
	thread->out_since_ns = 0;
	thread->waker.kind = WAKER_UNKNOWN;
}

/* NULL unless the current thread's waits are to be noted. */
static struct watched_thread *find_leaving(struct task_struct *task, s32 tid)
{
	struct watched_thread *thread = find_thread(tid);

	if ((!thread && !settings.watch.watches_all) || !is_on_watched_cpu() ||
	    !is_in_watched_cgroup())
		return NULL;
	if (thread || !tid || (task->flags & PF_EXITING))
		return thread;
	watch_thread(task, tid, false);
	return find_thread(tid);
}

SEC("raw_tp")
int on_switch(tracepoint *context)
{
	struct cpu_state *cpu = this_cpu();

	if (!cpu || !control.is_enabled)
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();
	s32 tid = current_tid(), next_tid = tid_of((struct task_struct *)context->args[2]);
	struct watched_thread *thread = find_leaving(task, tid), *next = find_thread(next_tid);

	if (!thread && !next)
		return 0;

	u64 now_ns = bpf_ktime_get_ns();

	if (next && next->out_since_ns && next->out_since_ns < now_ns)
		end_wait(context, cpu, next_tid, next, now_ns);
	if (next && next->is_new) {
		next->is_new = false;
		write_bare_note(context, NOTE_FIRST_RUN, next_tid, next, now_ns);
	}
	if (!thread)
		return 0;
	thread->is_preempted = (u8)context->args[0] || task->__state == TASK_RUNNING;
	thread->was_found_waiting = false;
	thread->is_flooding = is_in_flood(context, cpu, tid, thread, now_ns);
	thread->has_begin_note = !thread->is_flooding;
	thread->out_since_ns = now_ns;
	if (thread->is_flooding)
		return 0;
	flush_sum(context, tid, thread);
	start_note(&cpu->note, NOTE_BEGIN, tid, thread, now_ns);
	read_site(thread, &cpu->note.site);
	take_steps(context, cpu);
	return 0;
}

/* Runs in the thread that has taken the CPU, before it returns from the scheduler. */
SEC("raw_tp")
int on_scheduler_exit(tracepoint *context)
{
	struct cpu_state *cpu = this_cpu();

	if (!cpu || !cpu->late_note.tid)
		return 0;

	struct watched_thread *thread = find_thread(cpu->late_note.tid);

	cpu->note = cpu->late_note;
	cpu->late_note.tid = 0;
	if (!thread)
		return 0;
	read_site(thread, &cpu->note.site);
	take_steps(context, cpu);
	return 0;
}

/* Wakers. A wakeup runs in whichever thread an interrupt has hit, so those have to be followed. */

#define DEFINE_CPU_FLAG(name)                       \
	SEC("raw_tp")                               \
	int on_##name##_exit(tracepoint *context)   \
	{                                           \
		struct cpu_state *cpu = this_cpu(); \
                                                    \
		if (cpu)                            \
			cpu->in_##name = false;     \
		return 0;                           \
	}                                           \
	SEC("raw_tp")                               \
	int on_##name##_entry(tracepoint *context)  \
	{                                           \
		struct cpu_state *cpu = this_cpu(); \
                                                    \
		if (cpu)                            \
			cpu->in_##name = true;      \
		return 0;                           \
	}

DEFINE_CPU_FLAG(interrupt)
DEFINE_CPU_FLAG(timer)

SEC("raw_tp")
int on_softirq_entry(tracepoint *context)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu) {
		cpu->softirq = (u8)context->args[0];
		cpu->in_softirq = true;
	}
	return 0;
}

SEC("raw_tp")
int on_softirq_exit(tracepoint *context)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->in_softirq = false;
	return 0;
}

static enum waker_kind find_context(const struct cpu_state *cpu)
{
	if (cpu->in_interrupt)
		return WAKER_INTERRUPT;
	if (cpu->in_timer)
		return WAKER_TIMER;
	if (!cpu->in_softirq)
		return WAKER_THREAD;
	switch (cpu->softirq) {
	case TIMER_SOFTIRQ:
	case HRTIMER_SOFTIRQ:
		return WAKER_TIMER;
	case NET_RX_SOFTIRQ:
		return cpu->sender && cpu->sender == (s32)bpf_get_current_pid_tgid()
			       ? WAKER_THREAD
			       : WAKER_NETWORK;
	case NET_TX_SOFTIRQ:
		return WAKER_NETWORK;
	case BLOCK_SOFTIRQ:
		return WAKER_DISK;
	default:
		return WAKER_INTERRUPT;
	}
}

/* A packet for this machine is delivered by a softirq that runs within the sender's call. */
SEC("raw_tp")
int on_softirq_raise(tracepoint *context)
{
	struct cpu_state *cpu = context->args[0] == NET_RX_SOFTIRQ ? this_cpu() : NULL;

	if (cpu)
		cpu->sender =
			find_context(cpu) == WAKER_THREAD ? (s32)bpf_get_current_pid_tgid() : 0;
	return 0;
}

static void identify_waker(const struct cpu_state *cpu, struct task_struct *woken,
			   struct noted_waker *waker)
{
	struct task_struct *task = bpf_get_current_task_btf();

	*waker = (struct noted_waker){ .kind = find_context(cpu), .time_ns = bpf_ktime_get_ns() };
	if (waker->kind == WAKER_THREAD && !task->pid)
		waker->kind = WAKER_INTERRUPT;
	if (waker->kind == WAKER_INTERRUPT && BPF_CORE_READ_BITFIELD_PROBED(woken, in_iowait))
		waker->kind = WAKER_DISK;
	if (waker->kind != WAKER_THREAD)
		return;
	waker->pid = current_pid();
	waker->tid = current_tid();
	if (settings.watch.watches_all || (task->flags & PF_EXITING) || find_thread(waker->tid))
		return;
	waker->is_outsider = true;
	bpf_get_current_comm(waker->comm, sizeof(waker->comm));
}

/* The time that a wakeup stands for, which is none for most of those in a flood. */
static u64 weigh_wakeup(const struct watched_thread *thread)
{
	u64 blocked_ns = thread->waker.time_ns - thread->out_since_ns;
	const struct picking *picking = &thread->picking[0];

	if (!thread->is_flooding || blocked_ns >= settings.short_ns)
		return blocked_ns;
	if (blocked_ns <= picking->left_ns)
		return 0;
	return (1 + (blocked_ns - picking->left_ns) / picking->period_ns) * picking->period_ns;
}

/* An interrupt may come while the CPU's note is in use. */
static __noinline void write_kernel_wakeup(void *context, s32 tid,
					   const struct watched_thread *thread, u64 weight_ns)
{
	struct wait_note note;

	__builtin_memset(&note, 0, sizeof(note));
	start_note(&note, NOTE_WAKEUP, tid, thread, thread->waker.time_ns);
	note.weight_ns = weight_ns;
	write_note(context, &with_kernel_stack, &note);
}

/* This may come just before the thread has left the CPU. Its wait then has no wakeup note. */
SEC("raw_tp")
int on_waking(tracepoint *context)
{
	struct task_struct *woken = (struct task_struct *)context->args[0];
	s32 tid = tid_of(woken);
	struct watched_thread *thread = find_thread(tid);
	struct cpu_state *cpu = thread ? this_cpu() : NULL;

	if (!cpu || !control.is_enabled)
		return 0;
	identify_waker(cpu, woken, &thread->waker);
	if (!thread->out_since_ns || thread->out_since_ns >= thread->waker.time_ns ||
	    thread->is_preempted)
		return 0;

	u64 weight_ns = weigh_wakeup(thread);

	if (!weight_ns)
		return 0;
	if (!thread->waker.tid || (thread->waker.is_outsider && thread->waker.pid != thread->pid)) {
		write_kernel_wakeup(context, tid, thread, weight_ns);
		return 0;
	}
	start_note(&cpu->note, NOTE_WAKEUP, tid, thread, thread->waker.time_ns);
	cpu->note.weight_ns = weight_ns;
	take_steps(context, cpu);
	return 0;
}

/* Which threads are watched. */

SEC("raw_tp")
int on_fork(tracepoint *context)
{
	struct task_struct *child = (struct task_struct *)context->args[1];

	if (settings.watch.follows_children && find_thread(current_tid()))
		watch_thread(child, tid_of(child), true);
	return 0;
}

/* A thread that is not its process's first takes that one's id, which was given up at its exit. */
SEC("raw_tp")
int on_exec(tracepoint *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	s32 tid = tid_of(task), old_tid = (s32)context->args[1];

	if (tid && (u32)tid == control.starting_tid) {
		control.starting_tid = 0;
		control.is_enabled = true;
	}
	if (!settings.watch.namespace_inode && old_tid != tid &&
	    bpf_map_delete_elem(&threads, &old_tid) == 0)
		watch_thread(task, tid, false);
	return 0;
}

SEC("raw_tp")
int on_exit(tracepoint *context)
{
	s32 tid = current_tid();
	struct watched_thread *thread = find_thread(tid);

	if (thread) {
		flush_sum(context, tid, thread);
		bpf_map_delete_elem(&threads, &tid);
	}
	return 0;
}

/* These two run when prof asks. */

SEC("iter/task")
int list_blocked(struct bpf_iter__task *iterator)
{
	struct task_struct *task = iterator->task;

	if (!task || task->__state == TASK_RUNNING)
		return 0;

	s32 tid = tid_of(task);
	const struct watched_thread *thread = find_thread(tid);

	if (!thread || !thread->out_since_ns || thread->has_begin_note)
		return 0;

	struct blocked_thread blocked = { .pid = thread->pid,
					  .tid = tid,
					  .since_ns = thread->out_since_ns,
					  .is_flooding = thread->is_flooding };
	long size = bpf_get_task_stack(task, blocked.frames, sizeof(blocked.frames), 0);

	blocked.nr_frames = size > 0 ? (u32)size / sizeof(u64) : 0;
	if (thread->out_since_ns == blocked.since_ns)
		bpf_seq_write(iterator->meta->seq, &blocked, sizeof(blocked));
	return 0;
}

SEC("syscall")
int find_functions(struct traced_functions *functions)
{
	char schedule[] = "__schedule", wake_up[] = "try_to_wake_up";
	u64 address = 0;

	bpf_kallsyms_lookup_name(schedule, sizeof(schedule), 0, &address);
	functions->schedule = address;
	bpf_kallsyms_lookup_name(wake_up, sizeof(wake_up), 0, &address);
	functions->wake_up = address;
	return 0;
}
