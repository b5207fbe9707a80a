/* What functions.bpf.c and its loader agree on. */
#pragma once

#include "util/calls/site-roles.h"
#include "util/sampler/bpf/watching.h"

struct function_settings {
	struct watch_settings watch;
	u32 is_arm64;
	u32 reports_spans;
};

enum thread_watch {
	THREAD_AWAITS_EXEC,
	THREAD_WATCHED
};

/* It changes while the program runs. */
struct function_control {
	u64 resumed_ns; /* 0 during a pause */
	u64 nr_lost_spans;
};

struct reported_span {
	struct call_span span;
	u64 function;
};
