/* Counts events over a run, with no samples: what `stat` does. */
#pragma once

#include "util/event/evlist.h"
#include "util/sampler/breakpoints.h"
#include "util/stat/counts.h"
#include "util/task/proc.h"
#include "util/task/run.h"
#include "util/task/topology.h"

enum aggregation {
	OVER_ALL,
	BY_CPUS, /* of one group. A place's `cpu` is then the index of the group */
	BY_THREAD
};

/* One line of results. An event that is opened for each type of core or box makes one counter. */
struct counter {
	const struct evsel *evsel; /* the first of its events */
	const char *name;
	char *event;		     /* its name in formulas */
	const struct pmu *only_core; /* if it counts just one of several types */
	bool is_supported;
};

struct thread_name {
	char comm[COMM_SIZE];
};

/* The caller sets `events`, `run`, `aggregation` and `level`, and calls counting__prepare(). */
struct counting {
	struct evlist *events;
	struct run *run;
	enum aggregation aggregation;
	enum cpu_level level;

	struct cpu_groups groups;
	VECTOR(struct counter) counters;
	u32_vector counter_of_evsel;
	MAP(s32, struct thread_name) thread_names;
	counter_values previous; /* by descriptor */
	struct breakpoints breakpoints;
};

/* Whether each place is a sum over several CPUs, such as a core's. */
static inline bool counting__sums_cpus(const struct counting *counting)
{
	return counting->aggregation == BY_CPUS && counting->level != LEVEL_CPU;
}

/* Whether there are events, and none of them can follow a task. */
bool evlist__is_all_uncore(const struct evlist *list);

/* Makes the counters of the events. */
void counting__list_counters(struct counting *counting);
/* Finds out which of the events can be counted. */
MUST_CHECK struct error *counting__prepare(struct counting *counting);
/* Opens the events and starts the run, with its workload. It may be called again after a stop. */
MUST_CHECK struct error *counting__start(struct counting *counting);
/* Adds each counter's increase since the last call, scaled for multiplexing. */
void counting__read(struct counting *counting, struct counts *counts);
/* Reads for the last time, and closes the events. */
void counting__stop(struct counting *counting, struct counts *counts);
void counting__exit(struct counting *counting);
