/* The buffers through which the kernel hands over records: one per CPU, shared by all events. */
#pragma once

#include "util/event/evlist.h"

struct ring {
	int fd;
	int cpu;
	struct perf_event_mmap_page *control; /* the data follows it, one page on */
};

/* All zeroes is none. */
struct rings {
	struct ring *data;
	size_t count;
	size_t capacity;
	size_t size; /* of each one's data: a power of two */
	struct strbuf unwrapped;
};

/* The largest rings that this user may lock in memory, and that prof takes unasked. */
size_t rings__largest_default_size(void);

/* With `may_shrink`, smaller rings do if memory is short. `model` gives the clock. */
MUST_CHECK struct error *rings__map(struct rings *rings, const struct perf_event_attr *model,
				    size_t size, bool may_shrink);
/* Sends the records of the list's descriptors, from `first` on, to the rings. */
MUST_CHECK struct error *rings__attach(const struct rings *rings, const struct evlist *list,
				       size_t first);
/* Moves all that is in the rings to `out`, without the unused parts of stack copies. */
void rings__drain(struct rings *rings, const struct event_table *events, struct strbuf *out);
void rings__exit(struct rings *rings);
