/*
 * Turns context switches, or BPF's notes of them, into samples of time off the CPU. Each wait
 * becomes one sample, at its end, whose period is its length and whose stack is the one at which
 * the thread stopped. data/wait.h has what else they hold.
 */
#pragma once

#include "util/live/observer.h"
#include "util/machine/machine.h"

struct off_cpu_setup {
	const struct event_table *raw_events;
	struct event_table *events; /* the finished ones, to which it adds its own */
	const struct machine *machine;
	bool splits_waits; /* a long wait is reported in parts while it goes on */
};

MUST_CHECK struct error *off_cpu__new(const struct off_cpu_setup *setup, struct observer **made);
