/* The views of `prof sched`. Each reads a session to its end and prints to stdout. */
#pragma once

#include "util/pipeline/sequence.h"
#include "util/sched/totals.h"

struct sched_options {
	struct filter filter;
	bool json, no_headings;

	/* timehist */
	bool summary_only, with_summary, tree;
	bool wakeups, migrations, cpu_visual, next, state, idle_only, priority, pre_migration;
	bool stacks;
	u64 max_frames; /* 0 for a short form of each stack */

	/* latency */
	const char *sort;
	bool by_thread, histogram;

	/* map */
	bool compact;
};

/* What the views share: the walk through a recording. */
struct sched_walk {
	const struct sched_options *options;
	struct sequence sequence;
	struct schedule schedule;
	struct sched_totals totals;
	size_t next_entry;
	bool filters_moments, filters_tasks;
	bool lacks_sleep_kinds; /* some task blocked, and the recording does not say on what */
	bool explains_delays;	/* so steps that are filtered out must be tracked too */
	struct strbuf out;	/* written to stdout as the walk goes on */
};

MUST_CHECK struct error *sched_walk__init(struct sched_walk *walk, struct session *session,
					  const struct sched_options *options);
/* The next step within the filter's times and CPUs. False after the last. */
bool sched_walk__next(struct sched_walk *walk, struct step *step);

static inline bool sched_walk__wants(const struct sched_walk *walk, const struct task *task)
{
	return task && (!walk->filters_tasks ||
			filter__wants_task(&walk->options->filter,
					   task->pid == NO_TASK ? task->tid : task->pid, task->tid,
					   task->comm.data));
}

/* The stack of the latest step. */
struct named_stack sched_walk__stack(const struct sched_walk *walk);
void sched_walk__exit(struct sched_walk *walk);

/* Milliseconds, as perf prints them; "?" if unknowable. */
static inline void sched__format_ms(struct strbuf *out, u64 ns, size_t width)
{
	if (unlikely(ns == UNKNOWN_DURATION))
		text__append_padded(out, "?", width, ALIGN_RIGHT);
	else
		strbuf__fixed_point(out, ns == BEFORE_RECORDING ? 0 : ns / NSEC_PER_USEC, 3, width);
}

MUST_CHECK struct error *sched__timehist(struct sched_walk *walk);
void sched__summarize(struct sched_walk *walk);
MUST_CHECK struct error *sched__latency(struct sched_walk *walk);
MUST_CHECK struct error *sched__map(struct sched_walk *walk);
