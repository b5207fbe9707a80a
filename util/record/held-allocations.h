/* The sampled allocations that have not been freed, so that a new segment can begin with them. */
#pragma once

#include "util/data/heap.h"
#include "util/data/scan.h"

struct held_allocation {
	struct record *record;
	u64 bytes; /* that are left */
};

typedef MAP(u64, struct held_allocation) allocations_by_id;

/* All zeroes is empty. */
struct held_allocations {
	const struct event *event;
	u64 latest_ns;
	MAP(s32, allocations_by_id) by_pid;
};

/* Takes the entries in time order, and ignores those that are not about the heap. */
void held_allocations__add(struct held_allocations *held, const struct entry *entry);
/* Appends each as a carried allocation of the latest time. */
void held_allocations__carry(const struct held_allocations *held, struct strbuf *out);
void held_allocations__exit(struct held_allocations *held);
