/* Times the calls of functions in a live target, and may record what the slow ones do. */
#pragma once

#include "util/live/function-probes.h"
#include "util/pipeline/slow-profile.h"
#include "util/record/recorder.h"

struct latency_options {
	struct live_options live;
	char *const *names;
	struct slowness slowness;
	struct recorder_options profile; /* of the slow calls */
	struct symbol_options symbols;
};

/* All zeroes is one that has not run. It must not move. */
struct latency {
	struct call_plan plan;
	struct function_times times;
	struct function_probes probes;
	struct output output;
	struct slow_profile_summary profile;
	int exit_status;

	struct probe_scope *scope;
	struct goroutine_turns turns;
	struct pool *pool;
	struct live *live;
};

/* Runs until the target ends or prof is stopped. The options must outlive `latency`. */
MUST_CHECK struct error *latency__measure(struct latency *latency, struct latency_options *options);
void latency__exit(struct latency *latency);
