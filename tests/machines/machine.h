/* A described machine, as `on` has written it to $SYSFS_PATH, and the rules of its kernel. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

struct pmu {
	char *name;
	unsigned int type;
	char *cpus; /* of one type of core, as "0,2-3"; empty if it has all */
	char *rules;
};

/* An event as the described kernel sees it. */
struct event {
	struct perf_event_attr attr;
	int pid, cpu;
	const struct pmu *pmu; /* NULL for software events, tracepoints and breakpoints */
	struct event *leader;  /* NULL if it leads */
	double per_ns;	       /* how fast it counts */
	int nr_counters;       /* that it and its group's members take */
	const struct pmu *group_pmu;
	bool has_load_helper; /* mem-loads-aux is in its group */
};

/* The value of a rule of the machine's, or of a PMU's. 0 if there is none. */
double machine__rule(const char *name);
double pmu__rule(const struct pmu *pmu, const char *name);
bool pmu__has_driver(const struct pmu *pmu, const char *driver);
bool pmu__has_cpu(const struct pmu *pmu, int cpu);
bool kernel__is_before(int major, int minor);

/* Returns the error that the kernel would refuse the event with, or 0 and fills in the rest. */
int event__init(struct event *event);
/* Adds an event that was opened to its group. */
void event__join_group(struct event *event);

#pragma GCC visibility pop
