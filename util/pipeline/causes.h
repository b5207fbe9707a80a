/*
 * What locks and critical paths both start from: a session read as a history of its threads, with
 * the cause of each wait. They then replace the analysis's tallies by the parts that explain()
 * gives, and every view shows the result as it would any profile.
 */
#pragma once

#include "util/data/wait.h"
#include "util/hist/retally.h"
#include "util/machine/data-place.h"
#include "util/pipeline/analysis.h"
#include "util/sched/explain.h"

struct caused_wait {
	struct wait wait;	 /* an earlier part has the waker of the last one */
	struct data_place place; /* where its object lies */
	s32 tid;
};

/* NO_TASK if it is none, or cannot be named. */
static inline s32 waker__thread(const struct waker *waker)
{
	return waker->kind == WAKER_THREAD && waker->tid > 0 ? waker->tid : NO_TASK;
}

struct causes {
	struct analysis *analysis;
	struct retally retally;
	struct history history;
	VECTOR(struct caused_wait) waits;
	MAP(s32, u32_vector) waits_by_thread; /* in time order */
	const struct event *clock, *blocked, *runnable;
	bool has_wakers;
};

/* Makes an analysis keep what is needed. */
void causes__ask(struct analysis_options *options);
/* Reads the whole session, and moves the named profile's tallies into `retally.old`, with their
 * timeline in order. */
void causes__read(struct causes *causes, struct analysis *analysis);
void causes__exit(struct causes *causes);

static inline const struct tally_key *causes__old_key(const struct causes *causes, u32 tally)
{
	return &causes->retally.old.tallies.data[tally].key;
}

struct task_fields causes__task_of(const struct causes *causes, u32 tally);
/* The wait that one of the old moments is, or is a part of. NULL if it is none. */
const struct caused_wait *causes__wait_at(const struct causes *causes, const struct moment *moment);

/* Leaves out what the analysis's filter has no times for. */
void causes__explain(const struct causes *causes, const blames *spans, bool follows_wakers,
		     explained_parts *parts);

size_t causes__count_kernel_frames(const struct causes *causes, const struct tally_key *key);
/* Ends a stack with a frame of this name. */
void causes__mark(struct causes *causes, struct tally_key *key, const char *mark,
		  bool drops_kernel_frames);

/* A part as a sample, which the view refers to. */
struct part_sample {
	struct sample sample;
	struct task_view task;
	struct sample_view view;
};

/* Returns the part's key. A wait without a label gets `unknown` as its stack. */
struct tally_key causes__sample_part(struct causes *causes, const struct explained_part *part,
				     const char *unknown, struct part_sample *made);
