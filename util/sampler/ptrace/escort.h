/*
 * Holds a launched command at each of its first system calls, so that something can be done at the
 * very moment when it has mapped a library. Nothing in the command is changed.
 */
#pragma once

#include "util/task/workload.h"

/* The command is stopped meanwhile. Returns whether it may go on alone. */
typedef bool escort_step(void *context);

/*
 * Lets the workload go, and calls `step` after its exec and at each system call. It gives up if the
 * command may not be traced, goes to sleep, or is well under way.
 */
void workload__escort(struct workload *workload, escort_step *step, void *context);
