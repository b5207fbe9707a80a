/*
 * The command that is being measured, and the signals that come while it runs.
 *
 * It is forked first and held, so that events can be opened on it before it executes anything.
 */
#pragma once

#include "util/base/text.h"

#include <signal.h>
#include <sys/resource.h>

/* Turns the signals that end or steer a run into something to poll for. */
struct signals {
	int fd;
	sigset_t previous_mask;
};

void signals__init(struct signals *signals);
void signals__exit(struct signals *signals);

struct workload_options {
	char *const *argv;
	const struct strlist *environment; /* "NAME=value" to add; may be NULL */
	const struct rlimit *file_limit;   /* to restore; may be NULL */
	bool stdout_to_stderr;		   /* since prof's own output goes there */
	bool has_no_terminal;		   /* since prof draws on it */
	bool stays_traceable;		   /* by prof's other children, in spite of Yama */
};

/* All zeroes is no workload, which every function accepts. */
struct workload {
	pid_t pid;
	const char *name;
	int release, failure; /* pipes */
	bool has_exited;
	bool was_signalled;   /* someone asked prof to stop */
	bool was_ended_by_us; /* the measurement was over first */
	int status;	      /* as wait() gives it */
	struct rusage usage;
	/* If set, it is called as the workload is released, and may watch over its start. */
	void (*escort)(struct workload *workload, void *context);
	void *escort_context;
};

MUST_CHECK struct error *workload__fork(struct workload *workload,
					const struct workload_options *options,
					const struct signals *signals);
/* For an escort: lets it execute the command. */
void workload__let_go(struct workload *workload);
/* Lets it execute the command, and waits until it has. */
MUST_CHECK struct error *workload__release(struct workload *workload);

enum signal_effect {
	SIGNAL_NONE,
	SIGNAL_STOP,
	SIGNAL_TOGGLE,
	SIGNAL_SWITCH
};

/* Takes one pending signal: passes it on to the workload if need be, and says what it asks for. */
enum signal_effect workload__take_signal(struct workload *workload, const struct signals *signals);

/* Ends it if it still runs, and waits for it. */
void workload__finish(struct workload *workload, const struct signals *signals);
/* What prof should exit with: its status, as a shell would give it. */
int workload__exit_status(const struct workload *workload);
