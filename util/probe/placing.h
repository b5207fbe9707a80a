/* Turns the events that name a probe into tracepoints, once it is known what will be watched. */
#pragma once

#include "util/event/evlist.h"
#include "util/task/target.h"

/* One with wildcards becomes several. The probes go away with the list. */
MUST_CHECK struct error *evlist__place_probes(struct evlist *list, const struct target *target);
