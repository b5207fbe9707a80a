/* The system call that opens an event. */
#pragma once

#include "util/data/format.h"

/*
 * The descriptor is closed at exec. A generic event may name a type of core in its config, also
 * where the kernel is too old for that.
 */
int perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
		    unsigned long flags);
