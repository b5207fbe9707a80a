/* From what the user wrote to the events that the kernel is to define. */
#pragma once

#include "util/probe/definitions.h"
#include "util/probe/point.h"

struct probe_event {
	char *name;	/* of its function or USDT probe; printable */
	char *provider; /* of a USDT probe, else NULL */
	char *path;	/* of the first file that it is in; NULL for the kernel */
	struct probe_definition definition;
	char *filter; /* without which it would also fire at jumps that are not taken; may be NULL
		       */
};

/* All zeroes is empty. */
struct probe_events {
	struct probe_event *data;
	size_t count;
	size_t capacity;
	bool take_filters; /* the caller will apply them. Else such jumps are left out */
	bool are_by_wildcard;
};

/* Fills an empty list with one event, or with one for each name that wildcards match. */
MUST_CHECK struct error *probe_events__resolve(struct probe_events *events,
					       const struct probe_point *point,
					       struct probe_scope *scope);
void probe_events__exit(struct probe_events *events);

/* Adds the kernel's functions, unsorted and with repeats. */
void kernel__list_functions(struct strlist *names);
