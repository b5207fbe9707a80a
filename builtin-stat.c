#include "builtin.h"

#include "util/cli/measuring.h"
#include "util/data/output.h"
#include "util/event/parse.h"
#include "util/stat/metric-events.h"
#include "util/stat/runs.h"
#include "util/ui/stat.h"

#include <fcntl.h>

struct stat_command {
	struct evlist events;
	struct target_options target;
	struct run_options run_options;
	struct stat_plan plan;
	u64 detail, timeout_ms;
	struct strbuf metrics;
	bool topdown;
	u64 topdown_level;
	bool by_level[LEVEL_NODE + 1], by_thread;
	struct event_levels levels;
	bool no_events, append;
	const char *path, *descriptor;
	struct stat_format format;

	struct run run;
	struct counting counting;
	struct stat_results results;
};

static struct error *add_detail(void *field, const char *argument)
{
	++*(u64 *)field;
	return NULL;
}

static struct error *add_metrics(void *field, const char *argument)
{
	strbuf__join(field, ",", argument);
	return *argument ? NULL : error__usage("a metric's name is missing");
}

#define SETTINGS struct stat_command

static const struct option_spec counting_options[] = {
	CUSTOM('d', "detailed", NULL, detail, add_detail,
	       "add cache events; up to three times for more"),
	CUSTOM('M', "metrics", "NAMES", metrics, add_metrics,
	       "count the events of these metrics; see `prof list metric`"),
	SWITCH(0, "topdown", topdown, "show what the processor's issue slots were spent on"),
	VALUE(0, "td-level", "N", topdown_level, "with --topdown, stop at level 1 or 2"),
	SWITCH('n', "null", no_events, "count nothing: only time the command"),
	SWITCH('A', "no-aggr", by_level[LEVEL_CPU], "show each CPU apart"),
	SWITCH(0, "per-core", by_level[LEVEL_CORE], "show each core apart"),
	SWITCH(0, "per-die", by_level[LEVEL_DIE], "show each die apart"),
	SWITCH(0, "per-socket", by_level[LEVEL_SOCKET], "show each socket apart"),
	SWITCH(0, "per-node", by_level[LEVEL_NODE], "show each NUMA node apart"),
	SWITCH(0, "per-thread", by_thread, "show each thread apart"),
	{ 0 },
};

static const struct option_spec timing_options[] = {
	VALUE(0, "timeout", "MS", timeout_ms, "stop after this long"),
	VALUE('I', "interval-print", "MS", plan.interval_ms, "print the counts of each interval"),
	VALUE(0, "interval-count", "N", plan.most_intervals, "stop after N intervals"),
	VALUE('r', "repeat", "N", plan.repeats, "run N times, and show the mean and its spread"),
	VALUE(0, "pre", "COMMAND", plan.before, "run this before each run, uncounted"),
	VALUE(0, "post", "COMMAND", plan.after, "run this after each run, uncounted"),
	SWITCH('S', "sync", plan.syncs, "write out the page cache before each run"),
	{ 0 },
};

static const struct option_spec printing_options[] = {
	VALUE('x', "field-separator", "TEXT", format.separator, "print CSV with this separator"),
	SWITCH('j', "json-output", format.json, "print a JSON object per line"),
	SWITCH(0, "summary", format.follows_intervals, "print the totals after the intervals"),
	SWITCH(0, "table", format.lists_runs, "list the time that each run took"),
	SWITCH(0, "hide-zero-events", format.hides_zeroes, "leave out counts of 0"),
	SWITCH(0, "no-big-num", format.never_groups_digits, "do not group digits"),
	VALUE('o', "output", "FILE", path, "print to this file, not to stderr"),
	SWITCH(0, "append", append, "add to that file"),
	VALUE(0, "log-fd", "N", descriptor, "print to this descriptor, not to stderr"),
	{ 0 },
};

static const struct option_spec perf_options[] = {
	IMPLIED('B', NULL),
	IMPLIED(0, "scale hybrid-merge"),
	LACKED(0, "metric-only metric-no-group metric-no-merge metric-no-threshold",
	       "Leave it out. With -x or -j, each metric has fields of its own."),
	LACKED('T', "transaction smi-cost iostat record-tpebs tpebs-mode",
	       "Count the events with -e, or use perf for its formulas."),
	LACKED(0, "per-cache per-cluster percore-show-thread", "Use -A, --per-core or --per-die."),
	LACKED(0, "no-merge", "Use -A."),
	LACKED(0, "cputype pmu-filter", "Name the PMU in the event, as in cpu_core/cycles/."),
	LACKED(0, "for-each-cgroup", "Run one prof for each, with -G."),
	LACKED(0, "group", "Write a group as -e '{a,b}'."),
	LACKED('v', "verbose no-scale", "-x and -j show for how long each counter ran."),
	LACKED(0, "interval-clear", "Run prof under watch(1), with --duration."),
	LACKED(0, "no-csv-summary", "Leave out --summary, or cut off the first column."),
	LACKED(0, "quiet", "Use -o /dev/null."),
	LACKED(0, "affinity", "Start prof under taskset."),
	{ 0 },
};

static void stat_command__exit(struct stat_command *stat)
{
	run__exit(&stat->run);
	counting__exit(&stat->counting);
	stat_results__exit(&stat->results);
	evlist__exit(&stat->events);
	strbuf__exit(&stat->metrics);
	target_options__exit(&stat->target);
	if (stat->format.out != stderr)
		stream__cleanup(&stat->format.out);
}

static struct error *check_options(const struct stat_command *stat)
{
	if (stat->plan.repeats != 1 && (!stat->target.command || stat->plan.interval_ms))
		return error__usage("-r needs a command, and does not go with -I");
	if ((stat->plan.most_intervals || stat->format.follows_intervals) &&
	    !stat->plan.interval_ms)
		return error__usage("--interval-count and --summary need -I");
	if (stat->format.lists_runs &&
	    (stat->plan.repeats == 1 || stat->format.separator || stat->format.json))
		return error__usage("--table needs -r, and does not go with -x or -j");
	if (stat->topdown_level && (!stat->topdown || stat->topdown_level > DEEPEST_TOPDOWN_LEVEL))
		return error__usage("--td-level needs --topdown, and is 1 or 2");
	TRY(event_levels__check(&stat->levels));
	if (stat->path && stat->descriptor)
		return error__usage("-o and --log-fd both say where to print: give only one");
	if (stat->format.separator && (stat->format.json || !*stat->format.separator))
		return error__usage("-x needs a separator, and does not go with -j");
	return NULL;
}

static struct error *choose_aggregation(struct stat_command *stat)
{
	stat->counting = (struct counting){ .events = &stat->events,
					    .run = &stat->run,
					    .aggregation = stat->by_thread ? BY_THREAD : OVER_ALL };
	for (enum cpu_level level = 0; level < COUNT_OF(stat->by_level); level++) {
		if (!stat->by_level[level])
			continue;
		if (stat->counting.aggregation != OVER_ALL)
			return error__usage("give only one of -A and the --per- options");
		stat->counting.aggregation = BY_CPUS;
		stat->counting.level = level;
	}
	return NULL;
}

static struct error *choose_events(struct stat_command *stat)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};

	if (stat->metrics.count)
		TRY(evlist__add_metrics(&stat->events, strbuf__str(&stat->metrics)));
	if (stat->topdown)
		TRY(evlist__add_topdown(&stat->events,
					stat->topdown_level ?: DEEPEST_TOPDOWN_LEVEL));
	if (!stat->events.count && !stat->no_events) {
		TRY(evlist__parse(&stat->events, stat->run.target.is_cpu_wide && !stat->by_thread
							 ? "cpu-clock"
							 : "task-clock"));
		TRY(evlist__parse(
			&stat->events,
			"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"));
		TRY(evlist__add_spare_topdown(&stat->events));
	}
	for (size_t i = 0; i < MIN(stat->detail, COUNT_OF(details)); i++)
		TRY(evlist__parse(&stat->events, details[i]));
	vector__for_each(evsel, &stat->events)
		evsel__restrict(*evsel, &stat->levels);
	return NULL;
}

static struct error *open_descriptor(const char *text, FILE **out)
{
	u64 fd;

	TRY(error__prefix(number__parse(text, &fd), "--log-fd"));
	/* It stays open for the command too, so prof closes only a copy. */
	*out = fdopen(fcntl((int)MIN(fd, INT32_MAX), F_DUPFD_CLOEXEC, 0), "w");
	return *out ? NULL : error__system(errno, "cannot write to descriptor %s", text);
}

static struct error *open_file(const char *path, bool appends, FILE **out)
{
	struct output_options options = {
		.path = path,
		.kind = appends ? OUTPUT_APPENDED_LOG : OUTPUT_LOG,
		.mode = 0666,
	};
	SCOPED(output) output = { 0 };

	TRY(output__create(&output, &options));
	*out = fdopen(TAKE_FD(output.fd), "w");
	return *out ? NULL : error__system(errno, "cannot write to %s", path);
}

static struct error *open_output(struct stat_command *stat)
{
	if (stat->format.separator && text__equal(stat->format.separator, "\\t"))
		stat->format.separator = "\t";
	if (stat->descriptor)
		return open_descriptor(stat->descriptor, &stat->format.out);
	if (stat->path && !text__equal(stat->path, "-"))
		return open_file(stat->path, stat->append, &stat->format.out);
	stat->format.out = stderr;
	return NULL;
}

static void print_interval(void *context, const struct stat_results *results, u64 end_ns,
			   bool is_first)
{
	const struct stat_command *stat = context;

	stat__print_interval(&stat->format, &stat->counting, results, end_ns, is_first);
}

/* Runs that were completed are shown even if a later step fails. */
static struct error *print_totals(const struct stat_command *stat)
{
	if (stat->results.runs.count && (!stat->plan.interval_ms || stat->format.follows_intervals))
		stat__print_totals(&stat->format, &stat->counting, &stat->results);
	return stat->format.out != stderr && ferror(stat->format.out)
		       ? error__system(errno, "cannot write to %s", stat->path ?: "the descriptor")
		       : NULL;
}

static bool names_tasks(const struct target_options *target)
{
	return target->pids.count || target->tids.count || target->user;
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(stat_command) stat = { .plan = { .repeats = 1 } };

	TRY(invocation__parse(invocation, &stat));
	target__take_command(&stat.target, invocation);
	TRY(check_options(&stat));
	TRY(choose_aggregation(&stat));
	/* Counts for other programs to read go to stderr too. */
	diagnostics__set_quiet(stat.format.separator || stat.format.json);
	target__default_to_system(&stat.target);
	stat.target.system_wide |=
		evlist__is_all_uncore(&stat.events) && !names_tasks(&stat.target);
	stat.run_options.duration_ns =
		stat.run_options.duration_ns ?: stat.timeout_ms * NSEC_PER_MSEC;
	TRY(run__init(&stat.run, &stat.run_options, &stat.target));
	TRY(choose_events(&stat));
	TRY(counting__prepare(&stat.counting));
	TRY(open_output(&stat));
	stat.plan.show_interval = print_interval;
	stat.plan.context = &stat;

	struct error *failure = stat_plan__follow(&stat.plan, &stat.counting, &stat.results,
						  &invocation->exit_status);

	return error__first(failure, print_totals(&stat));
}

const struct command cmd_stat = {
	.name = "stat",
	.summary = "Count events for a command, running tasks or the whole system",
	.operands = "[--] [command...]",
	.runs_command = true,
	.groups =
		(const struct option_group[]){
			GROUP("Target", target, target),
			GROUP("Counting", event, events),
			GROUP("Counting", level, levels),
			OWN_GROUP("Counting", counting_options),
			GROUP("When", run, run_options),
			OWN_GROUP("When", timing_options),
			OWN_GROUP("Output", printing_options),
			OWN_GROUP("perf's", perf_options),
			{ 0 },
		},
	.run = run,
};
