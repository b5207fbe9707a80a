/*
 * The columns of a profile's table. To add one, add a row to the table in sort.c or memory-keys.c.
 */
#pragma once

#include "util/data/wait.h"
#include "util/hist/filter.h"
#include "util/hist/heap-view.h"
#include "util/hist/names.h"

/* What a key may read of a sample. */
struct sample_view {
	const struct sample *sample;
	const struct task_view *task;
	const struct branch *branch; /* if branches are counted */
	const struct wait *wait;     /* if the sample is a part of one, or all of it */
	const struct heap_amount
		*heap;		  /* if it stands for a tally of the heap; it then has no task */
	enum heap_unit heap_unit; /* of its period */
	bool clips_waits, rows_are_tasks;
	u64 slice_ns;	   /* how long a row of the key `time` lasts */
	u64_vector *tuple; /* for tuple__add_bytes() */
};

/* What a key extracted, and what from. */
struct extracted {
	u64 value;
	const u64 *tuple; /* for tuple__bytes() */
	const struct event *event;
};

/* The values of the keys `comm`, `pid`, `tid` and `cpu`, which filters and exports go by. */
struct task_fields {
	u32 comm, process_comm; /* comm_refs; once resolved, ids in the hists' strings */
	s32 pid, tid, cpu;
};

/* Those that the layout lacks are 0. */
struct task_fields task_fields__of(const struct tally_layout *layout, const u64 *tuple);

/* All that a row may be keyed by besides its site. */
struct context {
	u32 fields; /* the id of its resolved tuple */
	struct task_fields task;
	u32 parent; /* the function that --parent found, or NO_ID */
	u32 event;
	u32 target;  /* the site that a branch went to */
	u32 is_idle; /* see idle.h; not a bool, as the struct is hashed and must have no padding */
};

/* "running", or the kind of waiting. */
const char *context__state(const struct context *context, const struct event_table *events);

struct key_options {
	bool full_paths; /* of source files */
	bool shows_ns;
};

/* What keys are computed from, and where their strings are kept. */
struct key_source {
	const struct names *names;
	const struct machine *machine;
	struct interner *strings;
	struct key_options options;
	struct strbuf scratch;
	struct formats *formats; /* NULL until a payload is met */
};

void key_source__exit(struct key_source *source);
/* Empties `scratch`, and returns a value for its text, which sort_key__format_string() shows. */
u64 key_source__take_scratch(struct key_source *source);
void sort_key__format_string(const struct key_source *source, u64 value, struct strbuf *out);

enum measure {
	MEASURE_NONE, /* the column is a key, not a figure */
	MEASURE_SELF,
	MEASURE_CHILDREN,
	MEASURE_KERNEL,
	MEASURE_USER,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	MEASURE_SUM,	 /* of what the key extracts from each sample */
	MEASURE_MAXIMUM, /* likewise */
	MEASURE_P99,	 /* likewise, but of the values that are not 0 */
};

/* Else it is shown as a share. */
static inline bool measure__is_count(enum measure measure)
{
	return measure >= MEASURE_SAMPLES;
}

struct sort_key {
	const char *name, *alias, *title;
	enum measure measure;

	/*
	 * Samples with equal values of all keys share a row. A key has either `extract`, which
	 * reads its value from each sample and runs on all cores, or `value`, which goes by the
	 * code.
	 */
	u64 (*extract)(const struct sample_view *view);
	/* Replaces an extracted value that needs names, once all samples are in. May be NULL. */
	u64 (*resolve)(struct key_source *source, const struct extracted *field);
	u64 (*value)(struct key_source *source, const struct context *context, u32 site);
	void (*format)(const struct key_source *source, u64 value, struct strbuf *out);
	/* Rows are ordered by this, then by the value's text. May be NULL. */
	u64 (*rank)(const struct key_source *source, u64 value, bool as_tie_break);

	/* For a measure that is extracted. */
	bool is_duration, is_size;
	bool covers_callees; /* where there is a Children column */
	const struct sort_key
		*bucket; /* for MEASURE_P99: the same value, rounded as a histogram does */

	enum place_detail needs_details;
	bool needs_waits, needs_wakers, needs_syscalls, needs_heap;
	u64 needs_sample_type; /* any of these bits */
	bool is_of_task;       /* it tells nothing apart but tasks and times */
	bool is_for_branches;  /* reads the branch's target or flags */
	bool at_target;	       /* is computed at the branch's target */
};

const struct sort_key *sort_key__named(const char *name);
/* Adds the keys of a comma-separated list that are not there yet. */
MUST_CHECK struct error *sort_keys__parse(sort_keys *keys, const char *list);
void sort_keys__add(sort_keys *keys, const struct sort_key *key);
/* The position of a key, or -1. */
ssize_t sort_keys__find(const sort_keys *keys, const struct sort_key *key);
