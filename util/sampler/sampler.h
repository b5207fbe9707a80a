/*
 * Where live records come from. Each type of sampler says what it can do, and the first that is
 * available and meets all of a run's needs is used.
 *
 * To add one: write its type, declare it here, and list it in sampler.c.
 */
#pragma once

#include "util/runtime/reading.h"
#include "util/sampler/sampling.h"
#include "util/sampler/task-filter.h"
#include "util/task/run.h"

/* Beyond sampling the user-space CPU time of a command or of named tasks, which all can. */
enum sampler_capability {
	SAMPLES_ANY_EVENT = 1 << 0,
	SAMPLES_KERNEL = 1 << 1,
	SAMPLES_BRANCHES = 1 << 2,
	SAMPLES_ADDRESSES = 1 << 3,
	COUNTS_THREADS = 1 << 4,
	SEES_SWITCHES = 1 << 5,
	WATCHES_CPUS = 1 << 6,
	WATCHES_USERS = 1 << 7,
	TELLS_UNREACHED_TIME = 1 << 8, /* see CPU_TIMES_UNREACHED */
};

typedef VECTOR(struct extension *) extension_list;

/* What a sampler works with. All of it outlives the sampler. */
struct sampler_setup {
	const struct sampling_options *options;
	struct run *run; /* its workload is forked and held */
	struct evlist *events;
	struct header *header; /* the sampler describes its events here */
	struct task_filter *filter;
	const struct heap_settings *heap; /* those that a command was given for --heap */
	const extension_list *extensions; /* the command's own; see extension.h */
};

struct sampler {
	const struct sampler_type *type;
	u64 drained_ns;	    /* by the records' clock: when it last began to read its buffers */
	u32 shedding_level; /* set while prof is behind; a sampler may then bring fewer samples */
	_Atomic u64 followed_ns; /* read_frames() has been called for all processes until then */
};

/* Once the workload has been released, only the gathering thread calls a sampler. */
struct sampler_type {
	enum sampler_capability capabilities;
	bool (*is_available)(void);
	/* Sets `*opened` even if it fails, so that it can be released. */
	struct error *(*open)(const struct sampler_setup *setup, struct sampler **opened);
	void (*set_enabled)(struct sampler *sampler, bool enabled);
	/* Gathers one round, until about `deadline_ns` at most. False once the run is over. */
	bool (*gather)(struct sampler *sampler, u64 deadline_ns, struct strbuf *round);
	/* Stops, and gathers what is left. */
	void (*finish)(struct sampler *sampler, struct strbuf *round);
	void (*release)(struct sampler *sampler);

	/*
	 * These ask for readings with later samples. They may be NULL, and are called by the thread
	 * that finishes samples. The first returns false if there will be none; with no layout, it
	 * ends them.
	 */
	bool (*read_frames)(struct sampler *sampler, s32 pid, const struct script_layout *layout);
	void (*read_deep_stack)(struct sampler *sampler, s32 pid, s32 tid);
};

extern const struct sampler_type perf_sampler_type, ptrace_sampler_type;
/* It is not chosen by its capabilities, but for --heap, and chooses one of the others in turn. */
extern const struct sampler_type heap_sampler_type;

MUST_CHECK struct error *sampler__open(const struct sampler_setup *setup, struct sampler **opened);
