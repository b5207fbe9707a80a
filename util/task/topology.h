/* Which CPUs share a core, a socket and so on, as sysfs tells. */
#pragma once

#include "util/base/map.h"

const char *sysfs__path(void);
/* CPU numbers may have holes. */
void cpus__read_online(int_vector *cpus);

enum cpu_level {
	LEVEL_CPU,
	LEVEL_CORE,
	LEVEL_DIE,
	LEVEL_SOCKET,
	LEVEL_NODE
};

struct cpu_group_name {
	char text[48]; /* as in perf: "CPU3", "S0-D0-C1", "S0-D0", "S0" or "N0" */
};

/* All zeroes is empty. */
struct cpu_groups {
	enum cpu_level level;
	VECTOR(struct cpu_group_name) names; /* ordered by their numbers */
	MAP(s32, u32) of_cpu;		     /* indices into those */
};

/* Divides the CPUs that are online. */
void cpu_groups__init(struct cpu_groups *groups, enum cpu_level level);
void cpu_groups__exit(struct cpu_groups *groups);
/* "cpu", "core" and so on. */
const char *cpu_level__name(enum cpu_level level);
