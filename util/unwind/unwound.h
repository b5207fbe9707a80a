/* Replaces a sample's registers and copy of the stack by the callchain that they unwind to. */
#pragma once

#include "util/unwind/walker.h"

/* Whether its samples carry what it takes to unwind them, and a chain for the result. */
bool attr__has_copied_stacks(const struct perf_event_attr *attr);
/* Appends a sample whose chain the walker has just made. */
void sample__write_unwound(const struct sample *sample, const struct walker *walker,
			   enum stack_state state, struct strbuf *out);
/* The same, but with empty registers and an empty copy, for an event whose other samples keep
 * theirs. */
void sample__write_emptied(const struct sample *sample, const struct walker *walker,
			   enum stack_state state, struct strbuf *out);
/* Makes an event's attributes fit such samples. */
void attr__describe_as_unwound(struct perf_event_attr *attr);
