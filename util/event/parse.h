/* The syntax of events, for every command. Documentation/prof-list.scd describes it. */
#pragma once

#include "util/event/evlist.h"

/* Adds the events of one -e. An error points at the offending character. */
MUST_CHECK struct error *evlist__parse(struct evlist *list, const char *text);
