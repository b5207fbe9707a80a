/* The events that `mem record` samples on this machine. */
#pragma once

#include "util/live/live.h"

enum access_type {
	ACCESS_LOAD = 1,
	ACCESS_STORE = 2
};

struct mem_options {
	enum access_type types; /* 0 for both */
	u64 least_latency;	/* of loads, in cycles; 0 for the default */
};

/* Adds the types of a list such as "load,store". */
MUST_CHECK struct error *access_types__parse(enum access_type *types, const char *list);
/* Asks for addresses and latencies, and adds events unless some were named. */
MUST_CHECK struct error *mem_events__choose(const struct mem_options *options,
					    struct live_options *live);
