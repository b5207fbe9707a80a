/*
 * Turns context switches into samples of time off the CPU. Each wait becomes one sample, at its
 * end, whose period is its length and whose stack is the one at which the thread stopped.
 */
#pragma once

#include "util/live/observer.h"

/*
 * Adds its two events to the finished ones. With `splits_waits`, a long wait is reported in parts
 * while it goes on.
 */
MUST_CHECK struct error *off_cpu__new(struct event_table *events, bool splits_waits,
				      struct observer **made);
