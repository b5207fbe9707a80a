/*
 * A perf event of one thread whose overflow sends that thread a signal, and so stops it if it is
 * traced. It excludes the kernel, so the signal comes while the thread runs its own code. It ends
 * with the process that opened it.
 */
#pragma once

#include "util/data/events.h"

#include <signal.h>

/* A sampled event whose user-mode samples stops can take the place of. */
struct replaced_event {
	const struct event *event;
	u64 id;			     /* for the samples that are made at stops */
	struct perf_event_attr attr; /* of the event that raises them */
};

/* False unless it samples time, and its samples hold nothing that a stop does not show. */
bool replaced_event__init(struct replaced_event *replaced, const struct event *event,
			  bool keeps_rate);

struct stop_event {
	const struct replaced_event *replaced;
	int fd;
	bool is_in_first_period;
	u64 sampled_count, seen_count;
};

/* It sends no signal yet. False if it cannot be opened. */
bool stop_event__open(struct stop_event *event, const struct replaced_event *replaced, s32 tid);
void stop_event__close(struct stop_event *event);
/* 0 for none. */
void stop_event__set_signal(struct stop_event *event, int signal);
/* Since the last call. */
bool stop_event__has_run(struct stop_event *event);

bool stop_event__raised(const struct stop_event *event, const siginfo_t *signal);
/* The period of the sample at such a signal. */
u64 stop_event__take_period(struct stop_event *event);
