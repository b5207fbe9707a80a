/* What a tracer must know of a thread before it acts on it, from /proc/TID/status. */
#pragma once

#include "util/base/types.h"

/* Sets of signals have bit 0 for signal 1. gVisor shows none of them, and they are empty. */
struct thread_status {
	bool shows_signals;
	u64 pending, blocked, ignored, caught;
	int nr_seccomp_filters;
	bool has_shadow_stack;
	s32 inner_tid; /* in its own PID namespace */
};

enum {
	/* Seccomp is on, in strict mode or on a kernel before 5.9. */
	UNCOUNTED_FILTERS = -1
};

/* False if the thread is gone. */
bool thread_status__read(struct thread_status *status, s32 tid);
/* Whether the kernel would have dropped the signal, had the thread not been traced. */
bool thread_status__ignores(const struct thread_status *status, int signal);
/* A signal that is ignored by default and is not in the set, or 0. */
int signal__choose_harmless(u64 unusable);

static inline u64 signal_bit(int signal)
{
	return BIT(signal - 1);
}
