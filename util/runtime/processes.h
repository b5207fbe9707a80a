/* Which runtimes the live processes run, as their maps show. */
#pragma once

#include "util/runtime/runtime.h"

#include <stdatomic.h>

typedef VECTOR(struct runtime_process *) runtime_process_list; /* oldest first */

struct runtime_processes {
	struct object_set *objects;
	/*
	 * Asks for a process's frames to be read with each sample, or with no layout, no longer.
	 * Returns why a sample may still come without them.
	 */
	enum script_failure (*read_frames)(void *context, s32 pid,
					   const struct script_layout *layout);
	void *context;
	bool takes_no_readings; /* so only the runtimes that need none are followed */

	MAP(s32, runtime_process_list) by_pid;
	u64 nr_attached;
	/* Set at each sample of a process whose code is read from it afterwards. */
	atomic_bool has_late_reads;
	atomic_bool has_missed_code; /* it was freed before that */
};

/* Takes a round as soon as it has come and its files are held. */
void runtime_processes__follow(struct runtime_processes *processes,
			       const struct event_table *events, const struct strbuf *round);
/* The runtime that a process ran at a sample, or NULL. Several threads may call it at once. */
struct runtime_process *runtime_processes__find(struct runtime_processes *processes, s32 pid,
						const struct task_view *task);
/* Forgets the processes that have ended or replaced their program. Call it between batches. */
void runtime_processes__sweep(struct runtime_processes *processes, const struct machine *machine);
void runtime_processes__exit(struct runtime_processes *processes);
