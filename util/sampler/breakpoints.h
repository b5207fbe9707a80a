/*
 * Hardware breakpoints at places in files. Only a process's maps give such a place an address, so
 * the event is opened where it cannot fire, and is moved once the file is mapped.
 *
 * Threads and forks share their parent's breakpoints, and so their addresses. A child that starts
 * the program anew has it elsewhere, and is missed. The perf sampler does all this by itself, and
 * also places them in files that are loaded later on.
 */
#pragma once

#include "util/event/evlist.h"
#include "util/task/run.h"

/* How many breakpoints on code the processor has left for a thread. 0 if it may have none. */
size_t breakpoints__count_free(void);

struct breakpoint_key {
	u32 evsel;
	s32 pid; /* that its descriptors were opened on */
};

struct placed_breakpoint {
	u64 address; /* 0 until it is placed */
	s32 for_pid; /* that process, or a child of it */
};

/* All zeroes is none. */
struct breakpoints {
	const struct evlist *list;
	struct run *run;
	MAP(struct breakpoint_key, struct placed_breakpoint) placed;
	int errnum;	       /* why one could not be moved */
	bool was_late;	       /* a file was in use before its breakpoints were placed */
	MAP(s32, bool) missed; /* processes */
};

/*
 * Call it once the events are open. It places those that have a `place`: at once in running
 * processes, and in a command as it starts. `breakpoints` must not move until the command is
 * released.
 */
void breakpoints__init(struct breakpoints *breakpoints, const struct evlist *list, struct run *run);
/* At the end: says what was missed. */
void breakpoints__conclude(const struct breakpoints *breakpoints);
void breakpoints__exit(struct breakpoints *breakpoints);
