/* Where live records come from. The kernel's perf events are one such source, ptrace another. */
#pragma once

#include "util/sampler/sampling.h"
#include "util/sampler/task-filter.h"
#include "util/task/run.h"

/* What a sampler works with. All of it outlives the sampler. */
struct sampler_setup {
	const struct sampling_options *options;
	struct run *run; /* its workload is forked and held */
	struct evlist *events;
	struct header *header; /* the sampler describes its events here */
	struct task_filter *filter;
	bool quiet;
};

struct sampler {
	const struct sampler_operations *operations;
};

/* Once the workload has been released, only the gathering thread calls these. */
struct sampler_operations {
	void (*set_enabled)(struct sampler *sampler, bool enabled);
	/* Gathers one round, until about `deadline_ns` at most. False once the run is over. */
	bool (*gather)(struct sampler *sampler, u64 deadline_ns, struct strbuf *round);
	/* Stops, and gathers what is left. */
	void (*finish)(struct sampler *sampler, struct strbuf *round);
	void (*release)(struct sampler *sampler);
};

MUST_CHECK struct error *perf_sampler__open(const struct sampler_setup *setup,
					    struct sampler **opened);

/* Whether not even the plainest event can be opened. */
bool perf_events__are_blocked(void);
/* Whether what was asked for can be had without perf events. */
bool ptrace_sampler__can_serve(const struct sampler_setup *setup);
MUST_CHECK struct error *ptrace_sampler__open(const struct sampler_setup *setup,
					      struct sampler **opened);
