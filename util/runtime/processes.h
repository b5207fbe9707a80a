/* Which runtimes the live processes run, as their maps show. */
#pragma once

#include "util/runtime/runtime.h"

typedef VECTOR(struct runtime_process *) runtime_process_list;

/* All zeroes knows of none. */
struct runtime_processes {
	MAP(s32, runtime_process_list) by_pid;
};

/* Takes a batch that the machine has had applied, before its samples are merged. */
void runtime_processes__follow(struct runtime_processes *processes, const struct machine *machine,
			       const struct batch *batch);
/* Puts the script frames of a sample into its walk. Several threads may call it at once. */
void runtime_processes__merge_frames(struct runtime_processes *processes, s32 pid,
				     const struct task_view *task, struct unwinding *walk);
/* Forgets the processes that have ended or replaced their program. Call it between batches. */
void runtime_processes__sweep(struct runtime_processes *processes, const struct machine *machine);
void runtime_processes__exit(struct runtime_processes *processes);
