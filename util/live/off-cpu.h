/*
 * Turns context switches into samples of time off the CPU. Each wait becomes one sample, at its
 * end, whose period is its length and whose stack is the one at which the thread stopped.
 */
#pragma once

#include "util/data/scan.h"

struct waiting_thread {
	s32 pid, cpu;
	u64 out_since_ns; /* 0 while it runs */
	bool has_switched, has_exited, was_preempted;

	/* Its latest stack. An ordinary sample's only says where it may have been preempted. */
	u64_vector chain;
	enum stack_state state;
	bool stack_is_of_wait;
};

/* All zeroes does nothing. */
struct off_cpu {
	const struct event *blocked, *runnable;
	MAP(s32, struct waiting_thread) threads;
};

/* Adds its two events to a recording's. */
MUST_CHECK struct error *off_cpu__init(struct off_cpu *off_cpu, struct event_table *events);
/* Both take things in time order. */
void off_cpu__note_stack(struct off_cpu *off_cpu, const struct sample *sample,
			 const u64_vector *chain, enum stack_state state);
void off_cpu__follow(struct off_cpu *off_cpu, const struct entry *entry, struct strbuf *out);
/* Ends the waits that are still going on. */
void off_cpu__finish(struct off_cpu *off_cpu, u64 time_ns, struct strbuf *out);
void off_cpu__exit(struct off_cpu *off_cpu);
