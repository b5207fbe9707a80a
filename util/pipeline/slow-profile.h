/* Cuts a recording down to what threads did, and waited for, during the slow calls. */
#pragma once

#include "util/calls/function-times.h"
#include "util/data/output.h"
#include "util/live/goroutines.h"

struct slow_profile_summary {
	u64 nr_calls;
	u64 calls_ns; /* nested ones count once */
	/* What the profile has of that time. */
	u64 sampled_ns, in_kernel_ns, waited_ns;
};

/* The recording at `whole_path` is prof's own, with waits. */
MUST_CHECK struct error *slow_profile__write(const char *whole_path,
					     const struct function_times *times,
					     const struct goroutine_turns *turns,
					     struct output *output,
					     struct slow_profile_summary *summary);
