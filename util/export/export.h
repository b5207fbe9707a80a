/* The state that all export formats share, and the list of formats. */
#pragma once

#include "util/data/output.h"
#include "util/hist/annotated.h"
#include "util/hist/stack-tree.h"
#include "util/pipeline/analysis.h"
#include "util/sched/schedule.h"

/* A trace, in an order that does not depend on how the work was shared out. */
struct ordered_trace {
	u32 table, thread;
	u32 id; /* within its table */
	struct id_list path;
	struct weight weight;
};

struct exported_thread {
	s32 pid, tid;
	const char *comm, *process_comm;
};

/* A sample of a trace, at a time counted from the first. */
struct timed_trace {
	u64 time_ns, period;
	u32 trace;    /* an index into `traces` */
	bool is_wait; /* it lasts for its period */
};

struct cpu_slice {
	u64 start_ns, end_ns;
	s32 cpu;
	const struct task *task;
};

struct export
{
	struct analysis *analysis; /* its timeline is moved into `timeline` */
	const struct hist_set *set;
	const struct names *names;
	const char *title;
	const struct heap_summary *heap; /* NULL if no table is of the heap */
	struct strlist trust; /* the trust line, then the advice; only if the format needs them */
	u32 table;	      /* for the formats that hold one event */
	bool table_was_chosen;
	bool keeps_left_out;		   /* as the format's `needs_left_out` */
	struct annotated_options *source;  /* NULL unless annotated code is included */
	VECTOR(struct cpu_slice) schedule; /* filled by a format's own read() */
	struct schedule tasks;

	u32_vector function_of_site;
	VECTOR(struct exported_thread) threads; /* by pid, tid and name */
	VECTOR(struct ordered_trace) traces;	/* by thread, then by path from the outside in */
	VECTOR(struct timed_trace) timeline;	/* by time */
	u64 start_ns, end_ns; /* the second is set only by a format's own read() */

	struct strbuf out; /* what the format has made and is not yet written */
	struct output *output;
	struct error *failure;
};

/* Sets everything up from `analysis`. `event` names a table; NULL is the first with samples. */
MUST_CHECK struct error *export__prepare(struct export *export, const char *event);
/* Writes `out` if it has grown large. A failure is kept in the export. */
void export__flush_if_full(struct export *export);
MUST_CHECK struct error *export__finish(struct export *export);
void export__exit(struct export *export);

static inline const struct hists *export__hists(const struct export *export, u32 table)
{
	return &export->set->tables.data[table];
}

/* The function that lies `depth` steps in from a path's outer end. */
static inline u32 export__function_at(const struct export *export, struct id_list path,
				      size_t depth)
{
	return path__function_at(path, depth, &export->function_of_site);
}

static inline u32 export__function_of(const struct export *export, u32 site)
{
	return export->function_of_site.data[site];
}

/*
 * The CPU time in which the chosen event counts one, going by the timeline: 1 for a clock, and 0 if
 * it is unknown or the event does not follow time.
 */
double export__ns_per_unit(const struct export *export);
/* The wall time of a time of the recording, or 0 if it does not tell. */
u64 export__wall_ns(const struct export *export, u64 time_ns);

/* The nanoseconds that a sample stands for. No sample lasts for over a century. */
static inline u64 timed_trace__length_ns(const struct timed_trace *moment, double ns_per_unit)
{
	return ns_per_unit == 1 ? moment->period
				: (u64)MIN((double)moment->period * ns_per_unit, 4e18);
}

/* The file of a site, or NULL. */
const char *export__file_of(const struct export *export, u32 site);

struct export_format {
	const char *name, *usual_path;
	bool needs_timeline, needs_lines, needs_trust, is_binary;
	/*
	 * Its traces include those that --symbols and --dsos leave out, and in each table one with
	 * no path and no id, for the samples that the other filters leave out.
	 */
	bool needs_left_out;
	/* Changes the tables of the heap to those that the format holds. May be NULL. */
	void (*choose_heap_tables)(struct heap_tables *tables);
	/* Stands in for analysis__read_all() if the format needs more than samples. May be NULL. */
	void (*read)(struct export *export, struct analysis *analysis);
	void (*write)(struct export *export);
};

extern const struct export_format format_pprof, format_firefox, format_speedscope, format_folded,
	format_callgrind, format_trace, format_page, format_svg;
