/*
 * Samples threads with ptrace, and writes the records that perf events would have given.
 *
 * A thread stops for a sample when its CPU timer fires (see cpu-timers.h), and is read and let go.
 * CPU time that no timer could sample is told as CPU_TIMES_UNREACHED. The kernel lets go of all
 * threads when the process that traces them ends, however it ends.
 */
#pragma once

#include "util/data/records.h"
#include "util/sampler/ptrace/tracer-process.h"
#include "util/sampler/thread-reader.h"
#include "util/task/target.h"

struct tracer_options {
	const struct event *event;
	const struct event *readings; /* see cpu-times.h */
	struct thread_reader *reader;
	u64 period_ns;
	bool data_maps;
	bool starts_at_exec;
	bool interrupts; /* use no timers: at each tick, interrupt the threads that are running */
};

struct tracer;

/* It reaps every child, so it needs a process to itself. */
struct tracer *tracer__new(const struct tracer_options *options, struct tracer_link *link);
void tracer__delete(struct tracer *tracer);
DEFINE_AUTO(tracer)

struct attach_result {
	enum {
		ATTACHED,
		ATTACH_FAILED,	 /* for `errnum` */
		ATTACH_FILTERED, /* a seccomp filter may forbid timers */
	} outcome;
	int errnum;
	s32 pid;
};

/* No thread notices anything yet. */
struct attach_result tracer__attach(struct tracer *tracer, struct target *target);
/* Samples them until prof has had enough, and takes the timers away again. */
void tracer__serve(struct tracer *tracer);
/* Whether some thread has run with no timer that could stop it. */
bool tracer__has_missed_threads(const struct tracer *tracer);
