/*
 * Whether a thread can make the calls for timers without its seccomp filter killing it.
 *
 * A filter cannot be read without privileges, but prof can try its own in a child. Filters are
 * inherited and never removed, so a thread that descends from the same process as prof, and has as
 * many filters as both, has prof's.
 */
#pragma once

#include "util/sampler/ptrace/thread-status.h"
#include "util/sampler/ptrace/tracee.h"

/* Whether prof's own filters, if any, let the calls through. */
bool seccomp__allows_timers(const struct stub *stub);
/*
 * Whether the process has no filters, or is known to have prof's and those let the calls through.
 */
bool seccomp__allows_timers_in(s32 pid);

#define INTERRUPT_REMEDY "--interrupt needs no timers, but may cut system calls short"
