/* Takes out of a live batch what the kernel could not be told to leave out. */
#pragma once

#include "util/data/scan.h"
#include "util/task/target.h"

struct source_key {
	s32 tid, cpu;
	u32 event, is_standby;
};

struct followed_thread {
	s32 pid;
	u64 exited_ns; /* 0 while it lives */
};

/* All zeroes lets everything through. */
struct task_filter {
	/* For when whole CPUs are sampled, but only some tasks were asked for. */
	bool by_task, by_thread, follows_children;
	MAP(s32, bool) pids, tids;

	/* A thread may have both inherited events and its own. Only the first to fire is kept. */
	bool by_source;
	MAP(struct source_key, u64) sources;

	/*
	 * Standby descriptors may sample whole CPUs, while the side-band is still the target's
	 * alone. So that tells whose samples to keep.
	 */
	MAP(u64, bool) standby_ids;
	bool by_side_band, has_lost;
	MAP(s32, struct followed_thread) followed;

	entry_vector ordered;
};

void task_filter__keep_only(struct task_filter *filter, const struct target *target);
void task_filter__add_standby(struct task_filter *filter, u64 id, bool is_cpu_wide);
void task_filter__apply(struct task_filter *filter, struct batch *batch);
void task_filter__exit(struct task_filter *filter);
