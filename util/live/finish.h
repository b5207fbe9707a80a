/*
 * Turns batches of raw records into finished ones: what `record` stores and `top` shows.
 *
 * Copies of the stack are unwound into callchains, and the runtimes put their script frames in;
 * that runs on all cores. Then the observers see everything in time order, and add their own
 * records.
 */
#pragma once

#include "util/base/pool.h"
#include "util/live/observer.h"
#include "util/runtime/processes.h"

/* All of it outlives the finisher. */
struct finisher_setup {
	const struct event_table *raw_events;
	struct event_table *events; /* gets the events as finished records have them */
	const struct machine *machine;
	const struct arch *arch;
	struct cfi_store *cfi;
	struct runtime_processes *processes;
	struct pool *pool;
	const observer_list *observers;
	bool keeps_stack_copies; /* instead of replacing them by callchains */
};

struct finisher;

MUST_CHECK struct error *finisher__new(const struct finisher_setup *setup, struct finisher **made);
void finisher__delete(struct finisher *finisher);
DEFINE_AUTO(finisher)

/*
 * The machine must have had `raw` applied, which holds everything up to `time_ns`. The result is in
 * time order, and lasts until the next call.
 */
struct batch *finisher__finish(struct finisher *finisher, struct batch *raw, u64 time_ns,
			       bool is_last);
/* What the observers hold back of the time up to `time_ns`. It replaces the last result. */
struct batch *finisher__end_file(struct finisher *finisher, u64 time_ns);
/* Of the finished records. */
const struct scan_counts *finisher__counts(const struct finisher *finisher);
/* As sweep__objects(), and also forgets the processes that have ended. */
bool finisher__sweep(struct finisher *finisher, bool *is_used);
