/*
 * A tracer that seizes the threads that it is asked for, and samples them at the stops that their
 * own perf events raise (stop-event.h). It follows no forks, and lets go of a process at exec.
 */
#pragma once

#include "util/sampler/ptrace/stop-event.h"
#include "util/sampler/ptrace/tracer-process.h"
#include "util/sampler/thread-reader.h"

/*
 * The body of a RECORD_STOPS, which comes among its samples and is for prof alone. That a thread's
 * stops begin is sent before they do, so whoever reads a ring first and the socket next knows which
 * of the ring's samples they replace.
 */
struct stops_record {
	s32 pid, tid;
	u64 time_ns;
	enum stops_state {
		STOPS_AWAITED, /* it is not traced, or no longer */
		STOPS_RUNNING,
		STOPS_NOT_POSSIBLE, /* it is traced, but no signal is free, or sampling is paused */
		STOPS_NOT_PERMITTED,
	} state;
};

enum {
	RECORD_STOPS = 0x10000,
	/* The exit status if a traced process has run a program that should have had privileges. */
	EXIT_WITHHELD_PRIVILEGES = 3,
};

struct event_tracer_options {
	VECTOR(struct replaced_event) events;
	struct thread_reader *reader;
	clockid_t clock;
	bool is_enabled;
};

/* For tracer_process__start(), with its options. */
int event_tracer__run(struct tracer_link *link, void *options);
