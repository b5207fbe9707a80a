/* Reads from outside what blocked threads wait on, and follows who owns their mutexes. */
#pragma once

#include "util/sampler/wait-notes.h"
#include "util/task/proc.h"

struct watched_mutex {
	struct wait_note note;
	u64 since_ns, next_read_ns;
};

struct futex_page {
	u64 pid, address;
};

struct blocked_sites {
	const struct event *event;
	clockid_t clock;
	MAP(s32, struct watched_mutex) mutexes; /* by waiter */
	MAP(struct futex_page, struct shared_place) pages;
	u64 forget_pages_ns;
};

MUST_CHECK struct error *blocked_sites__init(struct blocked_sites *sites,
					     struct event_table *events);
void blocked_sites__exit(struct blocked_sites *sites);

/* Appends a note if the call is on something that has a name. `time_ns` lies within the wait. */
void blocked_sites__read(struct blocked_sites *sites, s32 pid, s32 tid,
			 const struct blocked_call *call, u64 time_ns, struct strbuf *out);
/* The thread's wait is over. */
void blocked_sites__forget(struct blocked_sites *sites, s32 tid);
/* Appends a note for each waiter whose mutex has changed hands. */
void blocked_sites__follow_owners(struct blocked_sites *sites, struct strbuf *out);
