/*
 * What runtime/script-walk.h needs in any BPF program, but for its output. Include it after the map
 * `notes`, and a `struct task_struct` with `thread`.
 */
#pragma once

static bool script_walk__read(struct script_walk *walk, u64 address, void *buffer, u32 size)
{
	return bpf_probe_read_user(buffer, size, (const void *)address) == 0;
}

static u64 script_walk__recall(struct script_walk *walk, u64 key)
{
	const u64 *value = bpf_map_lookup_elem(&notes, &key);

	return value ? *value : 0;
}

static void script_walk__remember(struct script_walk *walk, u64 key, u64 value)
{
	bpf_map_update_elem(&notes, &key, &value, BPF_ANY);
}

static u64 thread_pointer_of(struct task_struct *task)
{
	return bpf_core_field_exists(task->thread.fsbase) ? BPF_CORE_READ(task, thread.fsbase)
							  : BPF_CORE_READ(task, thread.uw.tp_value);
}
