/*
 * A named profile, sorted into rows: one `hists` per event. Self, children, callers and callees all
 * come from its one table of traces. Row ids are shared, so a row is the same in each event's
 * hists.
 */
#pragma once

#include "util/data/syscall.h"
#include "util/hist/paths.h"
#include "util/hist/sort.h"
#include "util/hist/tables.h"
#include "util/sched/histogram.h"

/* The samples that share a path and a context. */
struct trace {
	u32 context, path, own_site;
};

struct row_weights {
	struct weight self;
	struct weight total; /* of the samples with this row anywhere in their stack, each once */
	u64 kernel_period;   /* of `self` */
	u32 height;	     /* LONGEST_PATH less its least distance from the root of a stack */
};

/*
 * Where a row occurs in a trace's path, counted from the innermost site.
 * A trace's own row spans the whole path.
 */
struct occurrence {
	u32 trace;
	u16 innermost, outermost;
};

typedef VECTOR(struct occurrence) occurrences;

struct hists {
	const struct table_info *info;
	struct weight all;   /* what counts as 100% */
	struct weight shown; /* what the filters let through */
	MAP(struct trace, struct weight) traces;
	/* By the id of each sample's own frame, if asked for. */
	MAP(u32, struct weight) instructions;
	const struct tally_layout *layout;
	weight_matrix trace_weights,
		row_weights;		     /* the extra ones; of a row, for its own samples */
	weight_matrix total_weights;	     /* by row, for all the samples of its `total` */
	VECTOR(struct histogram) histograms; /* likewise, if the layout has a bucket */
	VECTOR(struct row_weights) rows;     /* by row id; it may end before the last row */
	VECTOR(occurrences) graphs;	     /* by row id, if the options ask for them */
};

struct hist_options {
	struct path_options paths;
	sort_keys keys;	   /* with no measures among them */
	bool children;	   /* callers get rows too */
	bool graphs;	   /* keeps what call_tree__root_at_row() needs */
	bool instructions; /* keeps what annotation needs */
	bool branches;
	bool only_with_parent, only_named;
	bool hierarchy; /* the first key alone makes rows too, as do the first two, and so on */
	struct key_options texts;
};

/* The first context and site that fell into a row. Its others have the same values of its keys. */
struct row_origin {
	u32 context, site;
};

struct hist_set {
	const struct hist_options *options;
	const struct names *names;
	const struct paths *paths;
	const struct tally_layout *layout;
	MAP(struct context, bool) contexts;
	struct interner tuples; /* the profile's, resolved */
	struct interner strings;
	struct key_source key_source;

	struct interner row_keys; /* a row's id is that of its keys' values */
	VECTOR(struct row_origin) origins;
	u32_vector rows_above; /* by row, in a hierarchy */
	VECTOR(struct hists) tables;
	u32_vector table_of_tally;
	u32_vector trace_of_tally; /* within that table; NO_ID if it was left out */
};

/* What a hist_set is made from. All of it must outlive the set. */
struct hist_input {
	const struct profile *profile;
	const struct names *names;
	const u32_vector *frame_ids; /* from names__resolve_profile() */
	const struct paths *paths;
	const struct machine *machine;
	const struct table_plan *plan;
};

struct hist_set *hist_set__new(const struct hist_options *options, const struct hist_input *input);
void hist_set__delete(struct hist_set *set);
DEFINE_AUTO(hist_set)

static inline struct id_list hist_set__path(const struct hist_set *set, const struct trace *trace)
{
	return interner__ids(&set->paths->sites, trace->path);
}

static inline const struct function *hist_set__function(const struct hist_set *set, u32 row)
{
	return names__function_at(set->names, set->origins.data[row].site);
}

static inline const struct context *hist_set__context(const struct hist_set *set, u32 row)
{
	return &set->contexts.data[set->origins.data[row].context].key;
}

/* How many of the keys a row has: all, unless it is an upper row of a hierarchy. */
static inline size_t hist_set__depth(const struct hist_set *set, u32 row)
{
	return set->row_keys.items.data[row].size / sizeof(u64);
}

/* The row of a hierarchy that has one key less, or NO_ID. */
static inline u32 hist_set__above(const struct hist_set *set, u32 row)
{
	return set->rows_above.count ? set->rows_above.data[row] : NO_ID;
}

static inline bool hist_set__is_leaf(const struct hist_set *set, u32 row)
{
	return hist_set__depth(set, row) == set->options->keys.count;
}

/* The value of the key at a position in the options' keys. */
static inline u64 hist_set__value(const struct hist_set *set, u32 row, size_t position)
{
	return ((const u64 *)set->row_keys.items.data[row].bytes)[position];
}

static inline void hist_set__format(const struct hist_set *set, u32 row, size_t position,
				    struct strbuf *out)
{
	set->options->keys.data[position]->format(&set->key_source,
						  hist_set__value(set, row, position), out);
}

/* A row's figure in a column that is a measure. */
u64 hists__measure(const struct hists *hists, u32 row, const struct sort_key *column);

/* The period of the samples that have the row anywhere in their stack. */
static inline u64 hists__total_period(const struct hists *hists, u32 row)
{
	return row < hists->rows.count ? hists->rows.data[row].total.period : 0;
}

static inline bool hists__count_bytes(const struct hists *hists)
{
	return hists->info->heap.view && hists->info->heap.unit == HEAP_BYTES;
}

/* Whether its periods are nanoseconds. */
static inline bool hists__count_time(const struct hists *hists)
{
	return attr__is_clock(&hists->info->event->attr) ||
	       event__has_durations(hists->info->event);
}
