/* What `sched record` records. */
#pragma once

#include "util/live/live.h"

/*
 * Chooses the scheduler's tracepoints on all CPUs if they are allowed, and else the target's own
 * context switches. It tells the user what follows from that.
 */
MUST_CHECK struct error *sched_events__choose(struct live_options *live);
