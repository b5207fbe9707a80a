/*
 * The stacks of blocked threads, read from outside without waking them. That is the only way for an
 * ordinary user, who gets no samples at context switches; and for anyone, the only way to see the
 * threads that were blocked before the recording began.
 */
#pragma once

#include "util/data/header.h"
#include "util/data/records.h"
#include "util/task/target.h"

#define BLOCKED_POLL_NS (2 * NSEC_PER_MSEC)

struct last_switch {
	u64 time_ns;
	s32 pid;
	bool is_unread; /* it blocked then, and its stack has not been read since */
};

/* All zeroes does nothing. */
struct blocked_threads {
	const struct event *event;
	clockid_t clock;
	MAP(s32, struct last_switch) threads;
	struct strbuf stack;
};

/* Adds the internal event that its samples have. The target's threads count as just blocked. */
MUST_CHECK struct error *blocked_threads__init(struct blocked_threads *blocked,
					       struct header *header, const struct target *target);
/* Follows the context switches in a buffer's records from `start` on, in any order. */
void blocked_threads__observe(struct blocked_threads *blocked, const struct event_table *events,
			      const struct strbuf *records, size_t start);
/* Appends a sample for each thread that has blocked since the last call, and still is. */
void blocked_threads__read(struct blocked_threads *blocked, struct strbuf *out);
void blocked_threads__exit(struct blocked_threads *blocked);
