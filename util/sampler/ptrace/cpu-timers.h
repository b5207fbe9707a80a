/*
 * A timer on each thread's CPU time, whose signal stops the thread for a sample.
 *
 * The kernel raises that signal on the thread's way back to user mode, so it never breaks into a
 * system call. It is one that is ignored by default, so a timer that outlives the tracer does
 * nothing. Only a process itself can make its timers; any of its threads can do so for all.
 */
#pragma once

#include "util/base/map.h"
#include "util/base/vector.h"
#include "util/sampler/ptrace/injection.h"

#include <signal.h>

/* What all the timers of a recording have in common. */
struct timer_settings {
	u64 period_ns;
	/*
	 * Older kernels and gVisor raise the signal at once, even in a call. There, timers count
	 * only the time in user mode.
	 */
	bool is_user_time;
	int nr_known_filters; /* a thread with this many seccomp filters has prof's own */
	MAP(size_t, bool) passes_filters; /* by the size of a thread's word */
};

/* The kernel looks at CPU timers once a tick, so they fire no more often. */
u64 cpu_timers__highest_frequency(void);
void timer_settings__init(struct timer_settings *settings, u64 period_ns);
void timer_settings__exit(struct timer_settings *settings);

struct cpu_timer {
	int signal, wanted_signal; /* 0 for no timer */
	int id;
};

/* Those of one process. All zeroes has none. */
struct cpu_timers {
	MAP(s32, struct cpu_timer) by_thread;
	int_vector outdated; /* threads whose timer may not be as wanted */
	int_vector unwanted; /* timers to delete */
};

/* These note what is wanted. It comes about with cpu_timers__start_change(). */
void cpu_timers__add(struct cpu_timers *timers, s32 tid);
void cpu_timers__remove(struct cpu_timers *timers, s32 tid);
/*
 * Changes to a signal that the thread neither blocks nor catches, as far as there is one. A block
 * counts only if `is_overdue`, as most are brief. Returns whether the present timer can stop it.
 */
bool cpu_timers__review(struct cpu_timers *timers, s32 tid, bool is_overdue);
bool cpu_timers__need_change(const struct cpu_timers *timers);
void cpu_timers__exit(struct cpu_timers *timers);

/* A few of the calls that bring a process's timers up to date. */
struct timer_change {
	struct injection injection;
	s32 timed_tid; /* that gets a timer, or 0 */
	u64 id_address;
	int deleted[STUB_CALLS];
	size_t nr_deleted;
};

/*
 * Has a stopped thread make a change, whose injection must then be followed. NULL if it cannot do
 * so now, or its seccomp filter might forbid it.
 */
struct timer_change *cpu_timers__start_change(struct cpu_timers *timers,
					      struct timer_settings *settings, s32 tid,
					      u64 vdso_end);
/* Call it when the injection is done. */
void cpu_timers__finish_change(struct cpu_timers *timers, const struct timer_change *change);
/* Or this, if it was cut short: the change is wanted again. */
void cpu_timers__undo_change(struct cpu_timers *timers, const struct timer_change *change);

/* Whether the signal is from a timer of prof's, which may be one that a killed prof left. */
bool cpu_timers__raised(const siginfo_t *signal);
/* How many periods such a signal stands for. */
u64 cpu_timers__take_signal(struct cpu_timers *timers, s32 tid, const siginfo_t *signal);
