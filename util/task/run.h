/*
 * One run of a measurement, for counting and for sampling alike: it starts the workload, and tells
 * when to pause, resume and stop.
 */
#pragma once

#include "util/task/control.h"
#include "util/task/target.h"
#include "util/task/workload.h"

#include <poll.h>

enum {
	START_PAUSED = -1
};

struct run_options {
	s64 delay_ms;	 /* or START_PAUSED */
	u64 duration_ns; /* 0 is no limit */
	const char *control;
};

struct run {
	const struct run_options *options;
	struct target target;
	struct signals signals;
	struct workload workload;
	struct control control;
	struct rlimit file_limit; /* as it was before prof raised it */

	void (*set_enabled)(void *context, bool enabled);
	void *context;
	bool is_enabled, should_stop;
	bool wants_snapshot; /* by SIGUSR2 or --control; the caller resets it */
	u64 started_ns, enable_at_ns, stop_at_ns, check_target_at_ns;
	VECTOR(struct pollfd) fds; /* the run's own, then those of run__watch() */
};

/* The options must outlive the run. */
MUST_CHECK struct error *run__init(struct run *run, const struct run_options *options,
				   const struct target_options *target);
/* Forks the workload, if there is one. `options->argv` may differ from the target's command. */
MUST_CHECK struct error *run__prepare(struct run *run, struct workload_options options);
/* Whether events should be opened with enable_on_exec. */
bool run__starts_at_exec(const struct run *run);
/* Makes run__wait() return when this descriptor is readable. */
void run__watch(struct run *run, int fd);

/* Starts the events. The workload is still held. */
void run__enable(struct run *run);
MUST_CHECK struct error *run__release(struct run *run);
/* Waits until the deadline, or until something happens. Returns false once it is time to stop. */
bool run__wait(struct run *run, u64 deadline_ns);
/* Runs a shell command to its end, unmeasured. It is an error if that fails. */
MUST_CHECK struct error *run__shell(struct run *run, const char *command);
void run__exit(struct run *run);
