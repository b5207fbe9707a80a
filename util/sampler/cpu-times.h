/*
 * The CPU time that the scheduler has counted for the target, to check its samples against.
 *
 * The scheduler's clocks cost the target nothing, need no privileges, include the end of an exit
 * and leave out what a hypervisor stole. But they go with their task. So each process's clock is
 * read often, and what it used after its last reading is found in the total of whoever reaped it.
 *
 * Readings are samples of an internal event, which puts them in time order with the real ones.
 */
#pragma once

#include "util/base/clock.h"
#include "util/sampler/extension.h"

/* A reading's `ip`. Its `period` is the value: nanoseconds since the task began, unless noted. */
enum cpu_times_item {
	CPU_TIMES_PROCESS,     /* of all its threads, ended ones included */
	CPU_TIMES_GONE,	       /* the process has been reaped */
	CPU_TIMES_LONE_THREAD, /* one that is watched without the rest of its process */
	CPU_TIMES_UNREACHED,   /* further time of a thread that the sampler could not sample */
	CPU_TIMES_FULL_RING,   /* the kernel tells of a loss only with its next record */

	/* These come in passes, several times a second. */
	CPU_TIMES_THREAD,
	CPU_TIMES_REAPED, /* of the children that a process has waited for, and of theirs */
	CPU_TIMES_USER,	  /* of a process and those children, by the scheduler's ticks */
	CPU_TIMES_SYSTEM,
	CPU_TIMES_CYCLES, /* the count so far of the event whose index is the `tid` */

	/* One of these ends each pass. */
	CPU_TIMES_START, /* what came before was not to be sampled */
	CPU_TIMES_PASS,
	CPU_TIMES_PAUSE,
};

#define CPU_TIMES_EVENT "cpu-times"
/* Where short tasks get samples by chance, a shortfall up to this waits to be made up for. */
#define MOST_CHANCE_NS ((s64)(100 * NSEC_PER_MSEC))

/* Whether the event's samples stand for CPU time, and so can be checked against it. */
bool attr__samples_cpu_time(const struct perf_event_attr *attr);
/* The event of the readings, or NULL if there are none. */
const struct event *event_table__find_cpu_times(const struct event_table *events);
/* How many times a second the target's threads have lately got a CPU; 0 if `extension` is NULL. */
double cpu_times__switch_rate(const struct extension *extension);
