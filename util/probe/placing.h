/* Looks up the events that name a probe or a symbol, once it is known what will be watched. Probes
 * become tracepoints, and breakpoints get a place in a file. */
#pragma once

#include "util/event/evlist.h"
#include "util/task/target.h"

/* One with wildcards becomes several. The probes go away with the list. */
MUST_CHECK struct error *evlist__place_probes(struct evlist *list, const struct target *target);
