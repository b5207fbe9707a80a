/*
 * The live path, for `record` and `top` alike:
 *
 *   sampler -> drain -> order -> finish
 *
 * A thread of its own does nothing but drain the sampler. All else happens behind it, in the thread
 * that calls live__next() and on the pool.
 */
#pragma once

#include "util/base/pool.h"
#include "util/live/observer.h"
#include "util/machine/machine.h"
#include "util/sampler/sampler.h"
#include "util/unwind/cfi.h"

struct live_options {
	struct evlist events;
	struct sampling_options sampling;
	struct target_options target;
	struct run_options run;
	bool keeps_perf_maps; /* the records go where no names can be stored with them */
	bool keeps_arguments; /* of each process */
	bool splits_waits;    /* reports long waits while they go on */
	bool stdout_is_taken, terminal_is_taken; /* by prof, so the workload must keep off them */
	/* The command's own, which are called after the others. Only the lists are freed. */
	extension_list extensions;
	observer_list observers;
};

void live_options__exit(struct live_options *options);

struct live;

/* Opens the events and forks the workload, but holds it. The arguments must outlive the result. */
MUST_CHECK struct error *live__open(struct live_options *options,
				    const struct symbol_options *symbols, struct pool *pool,
				    struct live **opened);
/* Ends the workload if it still runs. */
void live__delete(struct live *live);
DEFINE_AUTO(live)

/* Describes the finished records. */
struct header *live__header(struct live *live);
/* The events as they are open, internal ones included. */
const struct event_table *live__raw_events(const struct live *live);
/* It has had the latest batch applied. Files are held in its objects as soon as they are mapped. */
struct machine *live__machine(struct live *live);
struct cfi_store *live__cfi(struct live *live);
const struct scan_counts *live__counts(const struct live *live);
/* As sweep__objects(). */
bool live__sweep(struct live *live, bool *is_used);

MUST_CHECK struct error *live__start(struct live *live);
/*
 * Waits for a finished batch, which comes several times a second and may be empty. NULL at the end.
 */
struct batch *live__next(struct live *live);
/* For a file that ends with the latest batch, which it replaces: the waits that still go on. */
struct batch *live__end_file(struct live *live);
/* Whether live__next() would return at once. */
bool live__is_ready(struct live *live);
/* Makes the batches come to an end. */
void live__stop(struct live *live);
/* Whether the batches have reached the time of a SIGUSR2 or a `snapshot` command. True once for
 * each. */
bool live__take_snapshot_request(struct live *live);
/* After the last batch: whether it was a signal that ended them. */
bool live__was_signalled(const struct live *live);
/* After the last batch: lets signals end prof again, as no one is listening for them any more. */
void live__release_signals(struct live *live);
/* After the last batch: waits for the workload, and returns the status to exit with. */
int live__finish(struct live *live);
