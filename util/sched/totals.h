/* Each task's figures over a whole recording: run times, waits, and delays with their causes. */
#pragma once

#include "util/base/statistics.h"
#include "util/sched/histogram.h"
#include "util/sched/schedule.h"

enum {
	MOST_HOLDERS = 3,
	REMEMBERED_SLICES = 256
};

struct holder {
	const struct task *task; /* NULL in unused ones */
	u64 ns;
};

struct worst_delay {
	u64 ns, end_ns;
	s32 cpu;
	struct holder holders[MOST_HOLDERS]; /* who had that CPU meanwhile, longest first */
};

struct task_totals {
	const struct task *task; /* NULL if nothing was counted */
	u64 nr_switches, nr_migrations;
	u64 run_ns;
	struct series runs;
	u64 shortest_run_ns, longest_run_ns;
	u64 sleep_ns, io_wait_ns, preempted_ns;
	u64 delay_ns;
	struct histogram delays;
	struct worst_delay worst;
};

struct recent_slices {
	struct {
		const struct task *task;
		u64 start_ns, end_ns;
	} ring[REMEMBERED_SLICES];
	size_t count;
};

/* All zeroes is empty. */
struct sched_totals {
	VECTOR(struct task_totals) by_task;  /* by its index */
	VECTOR(struct recent_slices) by_cpu; /* by its id */
	u64 first_ns, last_ns;		     /* of the steps that were covered */
};

/* Updates the totals that the summary shows. */
void sched_totals__cover(struct sched_totals *totals, const struct step *step);
void sched_totals__count_slice(struct sched_totals *totals, const struct slice *slice);

/*
 * These update the totals of delays. Every step must be remembered, even one that is not counted,
 * to find who held the CPU during a delay.
 */
void sched_totals__remember(struct sched_totals *totals, const struct step *step);
void sched_totals__count_run(struct sched_totals *totals, const struct slice *slice);
void sched_totals__count_arrival(struct sched_totals *totals, const struct step *step);
/* Adds one task's run time and delays to another's. */
void task_totals__merge(struct task_totals *sum, const struct task_totals *more);
void sched_totals__exit(struct sched_totals *totals);
