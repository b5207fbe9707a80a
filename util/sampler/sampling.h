/* Turns what the user asked to have sampled into event attributes. */
#pragma once

#include "util/event/evlist.h"
#include "util/runtime/reading.h"
#include "util/task/run.h"

enum stack_method {
	STACKS_NONE,
	STACKS_UNWOUND,	       /* copied by the kernel, unwound by prof, stored as callchains */
	STACKS_FRAME_POINTERS, /* walked by the kernel */
	STACKS_COPIED,	       /* copied by the kernel and stored as they are */
	STACKS_BRANCH_RECORDS,
};

struct stack_options {
	enum stack_method method;
	u64 size; /* bytes to copy, or frames to walk; 0 for the default */
};

/* "fp[,FRAMES]", "dwarf[,SIZE]", "lbr" or "unwind[,SIZE]". */
MUST_CHECK struct error *stack_options__parse(struct stack_options *options, const char *text);
/* Adds perf's branch filters, such as "any_call,u", to a branch_sample_type. */
MUST_CHECK struct error *branch_filter__parse(u64 *type, const char *text);
/* "monotonic", "realtime" and so on. */
MUST_CHECK struct error *clock_id__parse(const char *text, clockid_t *id);

#define FREQUENCY_MAX UINT64_MAX
#define LARGEST_STACK 65528 /* that the kernel copies */

/* In a flood, shorter waits are summed. */
struct wait_threshold {
	bool is_given;
	u64 ns;
};

struct sampling_options {
	u64 frequency, period; /* 0 for the default */
	struct stack_options stacks;
	u64 branch_filter;
	u64 ring_size; /* 0 for the default */
	const char *clock;
	bool per_thread_counts, no_samples;
	bool addresses, physical_addresses, weights; /* of memory accesses */
	bool context_switches;
	bool off_cpu;
	struct wait_threshold off_cpu_threshold;
	bool heap;
	u64 heap_interval; /* 0 for the default */
	struct event_levels levels;
	bool interrupts;   /* without perf events, stop threads even in system calls */
	enum tristate jit; /* see launch__init() */
};

static inline u64 sampling__heap_interval(const struct sampling_options *options)
{
	return options->heap_interval ?: 512 * KIB;
}

/* perf cannot unwind copied stacks without them. */
static inline bool sampling__needs_data_maps(const struct sampling_options *options)
{
	return options->addresses || options->stacks.method == STACKS_COPIED;
}

/* Script frames go into a chain that prof makes, or stand alone. */
static inline bool sampling__reads_scripts(const struct sampling_options *options)
{
	return options->jit != NO && options->stacks.method != STACKS_COPIED &&
	       options->stacks.method != STACKS_BRANCH_RECORDS;
}

static inline bool sampling__reads_deep_stacks(const struct sampling_options *options)
{
	return options->stacks.method == STACKS_UNWOUND && !options->stacks.size;
}

static inline bool sampling__takes_readings(const struct sampling_options *options)
{
	return sampling__reads_scripts(options) || sampling__reads_deep_stacks(options);
}

static inline u32 sampling__most_script_frames(const struct sampling_options *options)
{
	/* The innermost may be one that is not shown. */
	return options->stacks.method == STACKS_NONE ? 2 : MOST_SCRIPT_FRAMES;
}

/* What the kernel allows at present. */
u64 sampling__highest_frequency(void);
/* Refuses options that contradict each other, and gives the clock that they name. */
MUST_CHECK struct error *sampling__check(const struct sampling_options *options, clockid_t *clock);
/*
 * Sets the attributes of the list's events, giving it cycles if it is empty, and adds trackers for
 * the side-band records as its last. See sizing.h for what may then lower the defaults.
 */
MUST_CHECK struct error *sampling__configure(const struct sampling_options *options,
					     const struct run *run, struct evlist *list);
/* Makes an event ask for the side-band records that the tracker does. */
void attr__take_over_tracking(struct perf_event_attr *attr, const struct perf_event_attr *tracker);
