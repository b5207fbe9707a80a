/* Samples one by one, in time order: in perf's text format, or as JSON Lines. */
#pragma once

#include "util/hist/paths.h"
#include "util/pipeline/sequence.h"

enum script_field {
	SCRIPT_COMM = 1 << 0,
	SCRIPT_PID = 1 << 1,
	SCRIPT_TID = 1 << 2,
	SCRIPT_CPU = 1 << 3,
	SCRIPT_TIME = 1 << 4,
	SCRIPT_PERIOD = 1 << 5,
	SCRIPT_EVENT = 1 << 6,
	SCRIPT_TRACE = 1 << 7,
	SCRIPT_ADDR = 1 << 8,
	SCRIPT_DATA_SOURCE = 1 << 9,
	SCRIPT_WEIGHT = 1 << 10,
	SCRIPT_IP = 1 << 11,
	SCRIPT_SYM = 1 << 12,
	SCRIPT_SYMOFF = 1 << 13,
	SCRIPT_DSO = 1 << 14,
	SCRIPT_SRCLINE = 1 << 15,
	SCRIPT_BRANCHES = 1 << 16,
};

/* An event has `chosen`, or if that is 0 its usual fields; then plus `added` and less `removed`. */
struct script_fields {
	u32 chosen, added, removed;
};

/* "comm,tid" chooses; "+pid,-period" changes. */
MUST_CHECK struct error *script_fields__parse(struct script_fields *fields, const char *text);

struct script_options {
	struct script_fields fields;
	struct filter filter;
	bool nanoseconds, json, hides_stacks, inlines;
	bool tasks, maps, switches, losses; /* side-band records to show */
	u64 max_frames;
};

/* Reads the session to its end, printing to stdout. */
MUST_CHECK struct error *script__print(struct session *session,
				       const struct script_options *options);
