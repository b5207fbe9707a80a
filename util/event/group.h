/* Arranges events into groups that the kernel will take. */
#pragma once

#include "util/event/evlist.h"

/*
 * Makes a group of the events from `first` on. A group cannot span PMUs, so there is one for each
 * type of core and each uncore box. `name` may be NULL.
 */
void evlist__group(struct evlist *list, size_t first, const char *name);

/* Intel's top-down events are shares of the event `slots`, and count only with that as leader. */
bool evsel__needs_slots(const struct evsel *evsel);
/* Gives those their leader, by moving events or by adding it. */
void evlist__lead_with_slots(struct evlist *list);
