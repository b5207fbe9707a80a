#include "util/ui/overview.h"

static bool chooses_layout(const struct view_options *options)
{
	return options->sort || options->fields || options->graph.is_given || options->children ||
	       options->group || options->inlines == YES || options->hierarchy ||
	       options->show_samples || options->show_period || options->show_modes ||
	       options->percent_limit > 0 || options->widths.count || options->separator ||
	       options->paths.parent.is_set;
}

void view_options__choose_overview(struct view_options *options, const struct filter *filter,
				   bool is_text)
{
	/* A function that is asked for by name may have no Self. */
	if (chooses_layout(options) || filter->symbols.count)
		return;
	options->graph.style = GRAPH_PATHS;
	options->graph.has_order = true;
	options->graph.order = CALLEES_FIRST;
	/* The browser's other views need callers' rows and inlined calls. */
	if (!is_text)
		return;
	options->children = NO;
	if (!filter->focus.is_set && !filter->hide.is_set && !options->paths.ignore_callees.is_set)
		options->inlines = NO;
}
