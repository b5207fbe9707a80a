/* A session's system calls as they come, and their summary. */
#pragma once

#include "util/ui/trace/summary.h"

struct trace_options {
	/* The kernel may have applied its selection and filter already, and summed the calls. */
	const struct syscall_tracing *tracing;
	bool shows_calls;
	bool shows_all_events;
	struct strlist events; /* else patterns for the other events to show */
	struct filter tasks;   /* which to show */
	bool prints_lines, prints_summary;
	bool json, absolute_times, shows_cpus;
	u64 origin_ns; /* of other times; 0 for the first call's */
	u64 most_lines, most_frames;
	FILE *out;
};

/* Reads the session to its end, and stops a live one once there are enough lines. */
MUST_CHECK struct error *trace__print(struct session *session, const struct trace_options *options);
