/* The syntax of events, for every command. Documentation/prof-list.scd describes it. */
#pragma once

#include "util/event/evlist.h"

/* Adds the events of one -e. An error points at the offending character. */
MUST_CHECK struct error *evlist__parse(struct evlist *list, const char *text);

/* Whether an event's name starts with "uprobe:", "usdt:" or the like. */
bool event_name__is_probe(const char *text);
/* Where such a name ends, in a list of events. It may hold commas and spaces, as in C++. */
size_t probe_name__length(const char *text);
