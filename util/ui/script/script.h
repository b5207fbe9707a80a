/* Samples one by one, in time order: in perf's text format, or as JSON Lines. */
#pragma once

#include "util/hist/paths.h"
#include "util/pipeline/sequence.h"
#include "util/ui/script/fields.h"

enum script_times {
	TIMES_AS_RECORDED,
	TIMES_SINCE_FIRST,
	TIMES_SINCE_PREVIOUS
};

struct script_options {
	struct script_fields fields;
	struct filter filter;
	enum script_times times;
	bool nanoseconds, json, hides_stacks, inlines, full_source_paths;
	bool tasks, maps, switches, losses, heap_changes; /* side-band records to show */
	u64 max_frames;
};

/* Reads the session to its end, printing to stdout. Adds what filter__list_misses() says. */
MUST_CHECK struct error *script__print(struct session *session,
				       const struct script_options *options,
				       struct strlist *misses);
