/*
 * Tells tasks by the ids that prof knows, and whether they run where prof watches. Include it after
 * `settings.watch`, and a `struct task_struct` with pid, tgid, thread_pid and group_leader.
 */
#pragma once

enum {
	DEEPEST_NAMESPACE = 8
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};
#pragma clang attribute pop

DEFINE_MAP(cgroup, BPF_MAP_TYPE_CGROUP_ARRAY, u32, u32, 1, 0);
DEFINE_MAP(watched_cpus, BPF_MAP_TYPE_ARRAY, u32, u32, 1, 0);

static __noinline s32 id_in_namespace(struct task_struct *task)
{
	struct pid *ids = BPF_CORE_READ(task, thread_pid);
	u32 level = BPF_CORE_READ(ids, level);

	for (u32 i = 1; i <= level && i < DEEPEST_NAMESPACE; i++) {
		struct upid *id =
			(void *)&ids->numbers[0] + (u64)i * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(id, ns, ns.inum) == settings.watch.namespace_inode)
			return BPF_CORE_READ(id, nr);
	}
	return 0;
}

/* As prof knows it; 0 for the idle task and outside prof's pid namespace. */
static inline s32 tid_of(struct task_struct *task)
{
	return settings.watch.namespace_inode ? id_in_namespace(task) : BPF_CORE_READ(task, pid);
}

static inline s32 pid_of(struct task_struct *task)
{
	return settings.watch.namespace_inode ? id_in_namespace(BPF_CORE_READ(task, group_leader))
					      : BPF_CORE_READ(task, tgid);
}

/* These two spare the reads of memory. */
static inline s32 current_tid(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return settings.watch.namespace_inode ? id_in_namespace(task) : task->pid;
}

static inline s32 current_pid(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return settings.watch.namespace_inode ? pid_of(task) : task->tgid;
}

static inline bool is_on_watched_cpu(void)
{
	u32 cpu = bpf_get_smp_processor_id();
	const u32 *is_watched = bpf_map_lookup_elem(&watched_cpus, &cpu);

	return is_watched && *is_watched;
}

static inline bool is_in_watched_cgroup(void)
{
	return !settings.watch.only_in_cgroup || bpf_current_task_under_cgroup(&cgroup, 0) == 1;
}
