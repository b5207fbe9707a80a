/* What a profile's table looks like, as `report` and `top` both work it out from their options. */
#pragma once

#include "util/hist/listing.h"
#include "util/pipeline/analysis.h"
#include "util/ui/graph.h"
#include "util/ui/terminal.h"

struct view_options {
	const char *sort, *fields; /* lists of keys; a leading + adds to the default */
	enum tristate children, group, branches, inlines, colour;
	bool show_samples, show_period, show_modes;
	bool hierarchy, only_named;
	bool memory_mode, shows_physical; /* the second adds a column to the first */
	bool across_builds;		  /* name functions so that they match between builds */
	struct key_options texts;
	u64 slice_ns;	   /* 0 for the default */
	u64_vector widths; /* by column; 0 fits the contents */
	double percent_limit;
	struct graph_options graph;
	enum time_view time_view;
	struct heap_table heap; /* with no view, all are shown */
	bool counts_idle_as_waiting;
	const char *critical_thread;
	u64 max_frames;
	struct path_options paths;
	bool only_with_parent;
	const char *separator;
	bool no_headings;
};

#define VIEW_OPTIONS_DEFAULT                   \
	{                                      \
		.graph = GRAPH_OPTIONS_DEFAULT \
	}

void view_options__exit(struct view_options *options);

struct layout {
	const struct view_options *options;
	const struct filter *filter;
	struct analysis_options analysis;
	sort_keys columns, order;
	enum call_order call_order;
	bool has_colour;
};

/* Catches mistakes in the options before any work is done. */
MUST_CHECK struct error *view_options__check(const struct view_options *options);
/* A slow call's time on the CPU alone would mislead, so its waits are shown too, unless asked not
 * to. */
static inline void view_options__suit_recording(struct view_options *options,
						const struct header *header)
{
	if (!options->time_view && header__has(header, FEATURE_PROF_SLOW_CALLS))
		options->time_view = WALL_CLOCK;
}

/* `usual_sort` is the list of keys if none is given. The options and the filter must outlive it. */
MUST_CHECK struct error *layout__init(struct layout *layout, const struct view_options *options,
				      const struct filter *filter, const struct header *header,
				      const char *usual_sort);
void layout__exit(struct layout *layout);

/* All zeroes is empty. */
struct hists_groups {
	hists_group *data;
	size_t count;
	size_t capacity;
};

/* The tables to show: one per event or group of events that has samples. */
void layout__group(const struct layout *layout, const struct hist_set *set,
		   struct hists_groups *groups);
void hists_groups__exit(struct hists_groups *groups);
/* "cycles", or "anon group { cycles, instructions }". */
void hists_group__format_name(const hists_group *group, struct strbuf *out);

/* The usual width of one event's figure in a column that is a measure. */
size_t layout__figure_width(enum measure measure);
/* The heading of a column. */
const char *layout__title(const struct layout *layout, const struct sort_key *column);
/* False for a column that only other tables have figures for. */
static inline bool hists__have_column(const struct hists *hists, const struct sort_key *column)
{
	return !column->needs_heap || hists->info->heap.view;
}

/* Appends a row's figure, unpadded. Returns its share in percent, or 0 if it is no share. */
double layout__format_measure(const struct hists *hists, u32 row, const struct sort_key *column,
			      struct strbuf *out);
