/*
 * Watches the sites of timed functions on the live path.
 *
 * Root gets uprobes, whose hits a BPF program takes in. Anyone else gets hardware breakpoints.
 * Their hits come as samples, as do those of uprobes where the kernel refuses the program, and an
 * observer pairs them.
 */
#pragma once

#include "util/calls/call-plan.h"
#include "util/live/live.h"
#include "util/live/probe-cost.h"
#include "util/sampler/extension.h"

struct probe_event {
	const struct evsel *evsel;
	site_group sites;
};

/* All zeroes is none. It must not move. */
struct function_probes {
	struct extension extension;
	struct observer observer;
	struct function_times *times;
	const struct machine *machine; /* the live path's, to be set before that starts */
	bool uses_breakpoints;
	struct probe_cost cost;

	VECTOR(struct probe_event) events;
	VECTOR(const struct probe_event *) by_index; /* of the raw event; NULL for others */
	struct function_program *program;	     /* NULL if the hits come as samples */
	MAP(struct call_place, u64) last_go_hits;    /* the registers' hash, by goroutine */
	bool is_paused;
	_Atomic u64 resumed_ns;
};

/*
 * Chooses the plan's sites, and adds what watches them to the options, which have an event already.
 */
MUST_CHECK struct error *function_probes__init(struct function_probes *probes,
					       struct call_plan *plan, struct function_times *times,
					       struct live_options *options);
/* After each batch. */
void function_probes__catch_up(struct function_probes *probes);
/* After the last: completes the times. */
void function_probes__finish(struct function_probes *probes);
void function_probes__exit(struct function_probes *probes);
