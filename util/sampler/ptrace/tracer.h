/*
 * Samples threads with ptrace, and writes the records that perf events would have given.
 *
 * A thread stops for a sample when its CPU timer fires (see cpu-timers.h), and is read and let go.
 * CPU time that no timer could sample is told as CPU_TIMES_UNREACHED. The kernel lets go of all
 * threads when the process that traces them ends, however it ends.
 */
#pragma once

#include "util/data/records.h"
#include "util/task/target.h"

struct tracer_options {
	const struct event *event;
	const struct event *readings; /* see cpu-times.h */
	u64 period_ns;
	bool data_maps;
	bool starts_at_exec;
	bool interrupts; /* use no timers: at each tick, interrupt the threads that are running */
};

struct tracer;

/* It appends to `out`. It reaps every child, so it needs a process to itself. */
struct tracer *tracer__new(const struct tracer_options *options, struct strbuf *out);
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
void tracer__set_enabled(struct tracer *tracer, bool enabled);
/* Call it at once, and then as often as tracer__tick_ns() says. */
void tracer__tick(struct tracer *tracer);
u64 tracer__tick_ns(const struct tracer *tracer);
/* Call it at each SIGCHLD. Returns how many threads had stopped or ended. */
size_t tracer__handle_stops(struct tracer *tracer);
/* Stops sampling. Keep calling it, and handling stops, until it says that the timers are gone. */
bool tracer__wind_down(struct tracer *tracer);
/* Whether some thread has run with no timer that could stop it. */
bool tracer__has_missed_threads(const struct tracer *tracer);
