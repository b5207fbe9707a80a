/*
 * What `report` and `top` show when none of perf's options says how: the hottest functions by Self,
 * with the call paths that lead to them.
 */
#pragma once

#include "util/ui/layout.h"

/* Changes the options to those of the overview, unless the user has chosen a layout. */
void view_options__choose_overview(struct view_options *options, const struct filter *filter,
				   bool is_text);

static inline bool layout__is_overview(const struct layout *layout)
{
	return layout->options->graph.style == GRAPH_PATHS && !layout->analysis.hists.branches;
}
