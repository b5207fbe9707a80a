/* How a command that reads a recording begins and ends. */
#pragma once

#include "util/ui/layout.h"

/* Opens the recording that the settings name, and fits the filter to it. `filter` may be NULL. */
MUST_CHECK struct error *input__open_session(struct session_options *input, struct filter *filter,
					     struct session **session);
/* Reads the samples, or the critical path if the view asks for one. */
MUST_CHECK struct error *input__read_all(struct analysis *analysis,
					 const struct view_options *view);
/* Prints a notice for each of the filter's names that matches nothing. */
void input__note_misses(const struct analysis *analysis);
/* Prints the notices after a profile: how far to trust it, and what was unreadable. */
MUST_CHECK struct error *input__conclude(const struct analysis *analysis, bool with_trust_line);
