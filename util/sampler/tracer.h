/*
 * Samples threads with ptrace, and writes the records that perf events would have given.
 *
 * At each tick it interrupts the threads that are running, and never a blocked one. It hardly
 * waits for them: each is read and let go when its stop is reported. A sample's period is CPU time,
 * so waiting for a CPU counts for nothing. The kernel lets go of all threads when the process that
 * traces them ends, however it ends.
 */
#pragma once

#include "util/data/records.h"
#include "util/task/target.h"

struct tracer_options {
	const struct event *event;
	u64 period_ns;
	bool data_maps;
	bool starts_at_exec;
};

struct tracer;

/* It appends to `out`. It reaps every child, so it needs a process to itself. */
struct tracer *tracer__new(const struct tracer_options *options, struct strbuf *out);
void tracer__delete(struct tracer *tracer);
DEFINE_AUTO(tracer)

/* Returns 0, or why the thread `*refused` cannot be traced. No thread notices anything. */
int tracer__attach(struct tracer *tracer, struct target *target, s32 *refused);
void tracer__set_enabled(struct tracer *tracer, bool enabled);
/* Call it once a period. */
void tracer__tick(struct tracer *tracer);
/* Call it at each SIGCHLD. Returns how many threads had stopped or ended. */
size_t tracer__handle_stops(struct tracer *tracer);
/* Stops sampling. Returns true once no thread would be left in the middle of something. */
bool tracer__wind_down(struct tracer *tracer);
