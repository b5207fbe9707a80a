/* Opens events on a target. */
#pragma once

#include "util/event/evlist.h"
#include "util/task/target.h"

enum cpu_binding {
	ON_ANY_CPU,  /* one descriptor follows a task everywhere: enough for counting */
	ON_EACH_CPU, /* needed for rings, which an inherited event can only have per CPU */
};

/* Refuses at once if so many events on the target need more descriptors than the limit allows. */
MUST_CHECK struct error *events__check_limit(size_t nr_events, const struct target *target,
					     enum cpu_binding binding);
/* Opens the supported events on the target's CPUs, or on its threads from `first_thread` on. */
MUST_CHECK struct error *evlist__open(struct evlist *list, const struct target *target,
				      enum cpu_binding binding, size_t first_thread);
