/* Runs at the uprobes of timed functions: pairs their calls, and adds them up in the kernel. */
#include "util/sampler/bpf/common.bpf.h"

#include "util/calls/call-sums.h"
#include "util/sampler/bpf/functions.h"

enum {
	MOST_SITES = 64 * MOST_TIMED_FUNCTIONS,
	MOST_PLACES = 128 * 1024,
	MOST_TOTALS = 32 * 1024,
};

/* Which word of the kernel's saved registers each is. */
enum {
	X86_R14 = 1,
	X86_BP = 4,
	X86_IP = 16,
	X86_FLAGS = 18,
	X86_SP = 19,
	ARM64_X28 = 28,
	ARM64_LR = 30,
	ARM64_SP = 31,
	ARM64_PC = 32,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct task_struct {
	int pid, tgid;
	struct pid *thread_pid;
	struct task_struct *group_leader;
};
#pragma clang attribute pop

struct function_call {
	struct open_call call;
	u64 is_looping;
};

/*
 * A place keeps its entry for the next call there, until it is the one that has been idle longest.
 */
DEFINE_MAP(places, BPF_MAP_TYPE_LRU_HASH, struct call_place, struct function_call, MOST_PLACES, 0);
DEFINE_MAP(totals, BPF_MAP_TYPE_LRU_HASH, struct call_place, u64, MOST_TOTALS, 0);
/* The probes may be hit by others too, such as prof itself. A command counts from its exec. */
DEFINE_MAP(threads, BPF_MAP_TYPE_HASH, s32, enum thread_watch, MOST_WATCHED_THREADS,
	   BPF_F_NO_PREALLOC);
/* By the sum of the probe's cookie and place_in_page(). */
DEFINE_MAP(sites, BPF_MAP_TYPE_HASH, u32, struct site_roles, MOST_SITES, BPF_F_NO_PREALLOC);
/* The loader sizes the rest. */
DEFINE_MAP(counts, BPF_MAP_TYPE_PERCPU_ARRAY, u32, struct function_counts, 1, 0);
DEFINE_MAP(floors, BPF_MAP_TYPE_ARRAY, u32, u64, 1, 0);
DEFINE_MAP(sums, BPF_MAP_TYPE_HASH, struct call_sums_key, struct call_sums, 1, BPF_F_NO_PREALLOC);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} spans SEC(".maps");

const volatile struct function_settings settings SEC(".rodata.settings");
volatile struct function_control control SEC(".data.control");

#include "util/sampler/bpf/watching.bpf.h"

typedef volatile u64 saved_registers[];

typedef struct bpf_raw_tracepoint_args tracepoint;

static bool is_watched(s32 tid)
{
	const enum thread_watch *watch = bpf_map_lookup_elem(&threads, &tid);

	return watch && *watch == THREAD_WATCHED;
}

static void watch_thread(s32 tid)
{
	bpf_map_update_elem(&threads, &tid, &(enum thread_watch){ THREAD_WATCHED }, BPF_ANY);
}

SEC("raw_tp")
int on_fork(tracepoint *context)
{
	if (settings.watch.follows_children && is_watched(current_tid()))
		watch_thread(tid_of((struct task_struct *)context->args[1]));
	return 0;
}

/* A thread that is not its process's first takes that one's id. */
SEC("raw_tp")
int on_exec(tracepoint *context)
{
	s32 tid = current_tid();
	s32 old_tid = settings.watch.namespace_inode ? tid : (s32)context->args[1];

	if (bpf_map_delete_elem(&threads, &old_tid) == 0)
		watch_thread(tid);
	return 0;
}

SEC("raw_tp")
int on_exit(tracepoint *context)
{
	s32 tid = current_tid();

	if (bpf_map_lookup_elem(&threads, &tid))
		bpf_map_delete_elem(&threads, &tid);
	return 0;
}

static __always_inline void *find_or_add(void *map, const struct call_place *place)
{
	static const struct function_call zeroes;
	void *found = bpf_map_lookup_elem(map, place);

	if (found)
		return found;
	bpf_map_update_elem(map, place, &zeroes, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, place);
}

static __always_inline void report_span(u32 function, const struct call_time *time, u64 goroutine)
{
	const u64 *floor_ns = bpf_map_lookup_elem(&floors, &function);

	if (!floor_ns || time->ns < *floor_ns)
		return;

	struct reported_span report = { .span = { .start_ns = time->start_ns,
						  .end_ns = time->start_ns + time->ns,
						  .goroutine = goroutine,
						  .pid = current_pid(),
						  .tid = current_tid() },
					.function = function };

	if (bpf_ringbuf_output(&spans, &report, sizeof(report), BPF_RB_NO_WAKEUP) != 0)
		__sync_fetch_and_add(&control.nr_lost_spans, 1);
}

/* It is not static, so that the kernel verifies it only once. */
__noinline int play_role(const struct site_role *role, const struct site_hit *hit)
{
	if (!role || !hit)
		return 0;

	u32 function = role->function;
	struct call_place place = site_role__place(role, hit);
	struct call_place of_total = call_place__of_total(place, hit->tid);
	struct function_counts *own = bpf_map_lookup_elem(&counts, &function);
	struct function_call *open = role->kind == ROLE_ENTRY
					     ? find_or_add(&places, &place)
					     : bpf_map_lookup_elem(&places, &place);
	struct call_time time;

	if (!own || !open)
		return 0;
	if (role->kind == ROLE_LOOP || open->is_looping) {
		open->is_looping = role->kind == ROLE_LOOP;
	} else if (role->kind == ROLE_ENTRY) {
		__sync_fetch_and_add(&own->entries, 1);
		open_call__enter(&open->call, hit->time_ns, find_or_add(&totals, &of_total));
	} else if (open_call__leave(&open->call, hit->time_ns,
				    bpf_map_lookup_elem(&totals, &of_total), &time) &&
		   !call_time__spans_pause(&time, control.resumed_ns)) {
		/* Each CPU has sums of its own, as if it were a thread. */
		call_sums__count(&sums,
				 (struct call_key){ .tid = (s32)bpf_get_smp_processor_id(),
						    .callee = function },
				 &time);
		if (role->kind == ROLE_CUT)
			__sync_fetch_and_add(&own->cut, 1);
		if (settings.reports_spans)
			report_span(function, &time, place.goroutine);
	}
	return 0;
}

static __always_inline void read_goroutine(struct site_hit *hit, u64 goroutine, u64 stack)
{
	u64 top;

	if (bpf_probe_read_user(&top, sizeof(top), (void *)(goroutine + GO_STACK_TOP_OFFSET)) != 0)
		return;
	hit->goroutine = goroutine;
	hit->go_position = top - stack;
}

/* Returning 0 keeps the probe's event from taking a sample. */
SEC("uprobe")
int on_site(saved_registers registers)
{
	u64 ids = bpf_get_current_pid_tgid();
	struct site_hit hit = { .pid = ids >> 32, .tid = (u32)ids };
	u64 address, goroutine;

	if (!control.resumed_ns || !is_on_watched_cpu() ||
	    !(settings.watch.watches_all ? is_in_watched_cgroup() : is_watched(current_tid())))
		return 0;
	if (settings.is_arm64) {
		address = registers[ARM64_PC];
		hit.stack_pointer = registers[ARM64_SP];
		hit.return_address = (u32)registers[ARM64_LR];
		goroutine = registers[ARM64_X28];
		asm volatile("# arm64"); /* each branch must keep its own constant offsets */
	} else {
		address = registers[X86_IP];
		hit.stack_pointer = registers[X86_SP];
		hit.frame_pointer = registers[X86_BP];
		hit.flags = registers[X86_FLAGS];
		goroutine = registers[X86_R14];
	}

	u32 key = (u32)bpf_get_attach_cookie((void *)registers) + place_in_page(address);
	const struct site_roles *roles = bpf_map_lookup_elem(&sites, &key);

	for (u32 i = 0; roles && i < MOST_ROLES && i < roles->count; i++) {
		const struct site_role *role = &roles->items[i];
		u64 stack = site_role__entry_stack(role, &hit);

		if (!site_role__applies(role, &hit))
			continue;
		if (role->is_go)
			read_goroutine(&hit, goroutine, stack);
		if (role->checks_caller && !settings.is_arm64)
			bpf_probe_read_user(&hit.return_address, sizeof(hit.return_address),
					    (void *)stack);
		hit.time_ns = bpf_ktime_get_ns();
		play_role(role, &hit);
	}
	return 0;
}
