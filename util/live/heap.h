/*
 * Turns heap notes into what a recording holds (data/heap.h). It matches each free with its
 * allocation, and so keeps an entry for each sampled one that lives.
 */
#pragma once

#include "util/live/observer.h"

struct heap_watch_setup {
	struct event_table *events; /* gets the event "heap" */
	clockid_t clock;
	u64 interval;
	bool follows_execs; /* so a program that says nothing is one that cannot be seen into */
};

MUST_CHECK struct error *heap_watch__new(const struct heap_watch_setup *setup,
					 struct observer **made);
