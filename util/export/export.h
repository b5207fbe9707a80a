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
	struct strlist trust; /* the trust line, then the advice; only if the format needs them */
	u32 table;	      /* for the formats that hold one event */
	bool table_was_chosen;
	struct annotated_options *source;  /* NULL unless annotated code is included */
	VECTOR(struct cpu_slice) schedule; /* filled by a format's own read() */
	struct schedule tasks;

	u32_vector function_of_site;
	VECTOR(struct exported_thread) threads; /* by pid, tid and name */
	VECTOR(struct ordered_trace) traces;	/* by thread, then by path from the outside in */
	VECTOR(struct timed_trace) timeline;	/* by time */
	u64 start_ns;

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

/* The file of a site, or NULL. */
const char *export__file_of(const struct export *export, u32 site);

struct export_format {
	const char *name, *usual_path;
	bool needs_timeline, needs_lines, needs_trust, is_binary;
	/* Stands in for analysis__read_all() if the format needs more than samples. May be NULL. */
	void (*read)(struct export *export, struct analysis *analysis);
	void (*write)(struct export *export);
};

extern const struct export_format format_pprof, format_firefox, format_speedscope, format_folded,
	format_callgrind, format_trace, format_page, format_svg;
