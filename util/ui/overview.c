#include "util/ui/overview.h"

static bool chooses_layout(const struct view_options *options)
{
	return options->sort || options->fields || options->graph.is_given || options->children ||
	       options->group || options->inlines == YES || options->hierarchy ||
	       options->show_samples || options->show_period || options->show_modes ||
	       options->percent_limit > 0 || options->widths.count || options->separator ||
	       options->paths.parent.is_set;
}

void view_options__choose_overview(struct view_options *options, bool is_text)
{
	if (chooses_layout(options))
		return;
	options->graph.style = GRAPH_PATHS;
	options->graph.has_order = true;
	options->graph.order = CALLEES_FIRST;
	/* The browser's other views need both. */
	if (is_text)
		options->children = options->inlines = NO;
}
