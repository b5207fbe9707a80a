/*
 * Who ran where, and who waited: the state of each thread and CPU, followed event by event. An
 * interval counts for a task only if both its start and its end were recorded for that task.
 */
#pragma once

#include "util/machine/machine.h"
#include "util/sched/decode.h"

/* Stands for a duration whose start was not recorded. */
#define BEFORE_RECORDING (UINT64_MAX - 1)
/* Stands for a duration that cannot be computed, for lack of events or after lost records. */
#define UNKNOWN_DURATION UINT64_MAX

static inline bool duration__is_known(u64 ns)
{
	return ns < BEFORE_RECORDING;
}

/* A thread's whole life. A tid that is used again makes another task. Idle has one per CPU. */
struct task {
	u32 index;
	s32 pid, tid, parent; /* `pid` and `parent` may be NO_TASK */
	s32 key;	      /* its tid in tracepoint payloads: see `is_in_namespace` */
	bool has_local_tid;   /* `tid` is known to be its id in the recorder's pid namespace */
	struct strbuf comm;   /* printable */
	size_t label_width;
	struct strbuf label; /* "comm[tid/pid]", as perf has it */
	u32 known_comm;
	u64 described_batch; /* the batch for the rest of which its name is up to date */

	bool is_running;
	bool left_unseen; /* its last switch-out is missing, so its wait is unknown */
	u64 in_ns, out_ns, ready_ns, migrated_ns; /* 0 if not seen */
	char out_state;
	s32 last_cpu;
};

static inline bool task__is_idle(const struct task *task)
{
	return task->tid == 0;
}

/* One run on a CPU, and the wait before it. */
struct slice {
	struct task *task;
	u64 run_ns, wait_ns, delay_ns, pre_migration_ns;
	char earlier_state; /* in which it began that wait, or 0 */
	bool has_migrated;
};

/* What an event meant. Pointers that do not apply are NULL. */
struct step {
	struct sched_event event;
	u32 cpu_id;	      /* in the schedule's cpus */
	struct slice ended;   /* for a task that left its CPU */
	struct task *arrived; /* a task that got the CPU */
	u64 arrival_delay_ns; /* how long that one had been ready */
	struct task *subject; /* of a wakeup or migration */
	struct task *running; /* at a wakeup or migration */
};

/* The start of the slice that the step ends, if that is known; otherwise the step's time. */
static inline u64 step__start_ns(const struct step *step)
{
	return step->event.time_ns - (step->ended.task && duration__is_known(step->ended.run_ns)
					      ? step->ended.run_ns
					      : 0);
}

struct cpu_state {
	struct task *current; /* NULL if unknown */
	struct task *idle;
	bool has_switched;
};

/* The caller sets `machine` and `decoder`, and leaves the rest zero. */
struct schedule {
	const struct machine *machine;
	struct sched_decoder *decoder;
	VECTOR(struct task *) tasks;
	MAP(s32, struct task *) by_key;
	MAP(s32, struct cpu_state) cpus;
	/* Caches of `by_key` and `cpus`, by the key's low byte. */
	struct task *recent_tasks[UINT8_MAX + 1];
	u32 recent_cpus[UINT8_MAX + 1];
	u64 last_gap_ns;
	/*
	 * Payloads have the machine's tids, but samples and side-band have those of the recorder's
	 * pid namespace. Where they differ, a task's own switch is what links the two.
	 */
	bool is_in_namespace;
};

/* Takes entries in time order. False if this one says nothing about scheduling. */
bool schedule__step(struct schedule *schedule, const struct entry *entry, struct step *step);
void schedule__exit(struct schedule *schedule);
