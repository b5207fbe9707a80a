/* What to watch: a command, running tasks, a user, a cgroup, or whole CPUs. */
#pragma once

#include "util/base/number.h"

struct target_options {
	int_vector pids, tids, cpus;
	bool system_wide;
	const char *user;
	const char *cgroup;
	bool no_inherit;
	bool children_too;  /* those that the named processes have already, and theirs */
	bool sees_all_cpus; /* the tasks that are named only set how long */
	char *const
		*command; /* NULL if there is none. With another target, it only sets how long */
};

struct target_thread {
	s32 pid, tid;
};

struct target {
	const struct target_options *options;
	int_vector cpus;
	int_vector pids;		      /* of the watched threads, ascending */
	VECTOR(struct target_thread) threads; /* empty if whole CPUs are watched */
	int cgroup;			      /* a descriptor, or -1 */
	bool is_cpu_wide;
	bool is_command; /* the command is what is watched */
	size_t nr_ended; /* of the tasks that were named */
};

MUST_CHECK struct error *target__init(struct target *target, const struct target_options *options);
/* Call it when the command has been forked. */
void target__set_command(struct target *target, s32 pid);
/* The processes that descend from those that -p names, but are not watched, ascending. */
void target__list_missed_children(const struct target *target, int_vector *pids);
/* Adds threads of the watched processes that are not listed yet. */
void target__find_new_threads(struct target *target);
/* Watches every thread of the system instead of whole CPUs. */
void target__list_all_threads(struct target *target);
/* Whether tasks were named and all of them have ended. */
bool target__has_ended(struct target *target);
void target__exit(struct target *target);
/* Whether anything was named to watch. */
bool target__is_given(const struct target_options *options);
/* Sorts the list, and appends the running descendants of its processes. */
void pids__add_descendants(int_vector *pids);
void target_options__exit(struct target_options *options);
