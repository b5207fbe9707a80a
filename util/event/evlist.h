/* The events that a command selected (evsels), and the descriptors that they are opened as. */
#pragma once

#include "util/data/header.h"
#include "util/data/sample.h"
#include "util/event/file-place.h"
#include "util/event/pmu.h"
#include "util/event/syscall.h"
#include "util/event/tracefs.h"

#define EVENT_MODIFIERS "ukhpPGHSDIWe"

/* Times that `stat` takes itself, and shows as events. */
enum timer {
	NO_TIMER,
	TIMER_ELAPSED,
	TIMER_USER,
	TIMER_SYSTEM
};

enum own_stacks {
	STACKS_AS_FOR_ALL,
	OWN_NO_STACKS,
	OWN_FRAME_POINTERS
};

struct evsel {
	struct perf_event_attr attr;
	struct perf_event_attr *standby; /* a second form, which can take its place; may be NULL */
	char *name;
	/* What was typed may take an evsel for each type of core, or for each box of a unit. */
	char *shared_name; /* what was typed, if it differs from `name` for that reason */
	u32 origin;	   /* the same for all of those, and for no others */
	char *alias;	   /* its name in its PMU's folder of events, if it was given by that */
	char *tracepoint;  /* "system:event" */
	char *probe_point; /* such as "uprobe:main", until probe/placing.h has made a tracepoint of
			      it */
	char *filter;
	char *unit;
	double scale;
	const struct pmu *pmu;	 /* NULL for the kernel's generic events */
	struct file_place place; /* of a breakpoint that was given by name */

	struct evsel *leader; /* NULL unless it follows another in a group */
	char *group_name;

	enum timer timer;
	enum own_stacks stacks;
	bool has_own_period; /* by a term, which -F and -c leave alone */
	bool has_own_levels; /* by :u, :k or :h */
	bool wants_most_precise;
	bool reads_counters; /* by :S */
	bool is_weak;	     /* by :W: it leaves a group that has no room for it */
	bool is_optional;    /* nobody asked for it, so it is shown only if it was counted */
	bool is_tracker;     /* only brings side-band records, and is never paused */
	bool is_internal;
	bool is_probe, is_kernel_probe;
	bool is_unsupported;
	bool is_suspended; /* from the next evlist__set_enabled() on, while a copy does its work */
	bool is_counted_elsewhere; /* and takes no samples, so opening it would waste a counter */

	/* From trying it out. */
	int trial; /* a descriptor, or -1 */
	int trial_cpu;
	bool has_lost_precision, has_lost_children;
};

struct descriptor {
	int fd;
	u32 evsel; /* an index */
	s32 pid, tid, cpu;
	bool leads; /* it is alone, or the first of its group */
	bool is_standby;
	u64 id;
};

/* All zeroes is an empty list. Evsels never move. */
struct evlist {
	struct evsel **data;
	size_t count;
	size_t capacity;
	size_t last_parsed; /* where the events of the latest -e begin */
	u32 nr_origins;
	struct pmu_list pmus;
	struct tracefs tracefs;
	VECTOR(struct descriptor) descriptors;
	int_vector pins; /* see pins.h */
	bool standby_is_cpu_wide;
	bool uses_standby; /* from the next evlist__set_enabled() on */
};

struct evsel *evlist__add(struct evlist *list, u32 type, u64 config, const char *name);
/* Adds a copy of an evsel that has been parsed, and nothing more. */
struct evsel *evlist__add_copy(struct evlist *list, const struct evsel *evsel);
/* The first member left in its group takes a leader's place. */
void evlist__remove(struct evlist *list, size_t index);
void evlist__close(struct evlist *list);
void evlist__exit(struct evlist *list);

/* Sets a filter on the tracepoints of the latest -e. */
MUST_CHECK struct error *evlist__set_filter(struct evlist *list, const char *filter);

bool evlist__is_in_group(const struct evlist *list, size_t index);

/* Starts or stops counting. Trackers start with the first call, whichever it is. */
void evlist__set_enabled(const struct evlist *list, bool enabled);

/* Adds the open events to a header, with their ids, groups and tracepoint formats. */
MUST_CHECK struct error *evlist__describe(const struct evlist *list, struct header *header);

static inline bool evsel__is_uncore(const struct evsel *evsel)
{
	return evsel->pmu && pmu__is_uncore(evsel->pmu);
}

static inline bool attr__has_same_levels(const struct perf_event_attr *a,
					 const struct perf_event_attr *b)
{
	return a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel;
}

/* --all-user and --all-kernel. */
struct event_levels {
	bool user_only, kernel_only;
};

MUST_CHECK struct error *event_levels__check(const struct event_levels *levels);
/* Keeps an event to user space or the kernel, unless its own modifiers say where. */
void evsel__restrict(struct evsel *evsel, const struct event_levels *levels);
/* Narrows the filter of a tracepoint. */
void evsel__add_filter(struct evsel *evsel, const char *filter);
/* Adds a modifier to the event's name. */
void evsel__add_modifier(struct evsel *evsel, char modifier);
/* Asks for no precise IP. Returns whether the event's name had asked for one. */
bool evsel__drop_precision(struct evsel *evsel);
/*
 * Takes from the event's name the precision that it does not have. Returns whether there was any.
 */
bool evsel__trim_precision(struct evsel *evsel);
/* False if the read fails. For a group's leader this gives its own value. */
bool descriptor__read(const struct descriptor *descriptor, const struct evsel *evsel,
		      struct counter_value *value);
