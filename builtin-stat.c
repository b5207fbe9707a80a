#include "builtin.h"

#include "util/base/clock.h"
#include "util/cli/measuring.h"
#include "util/event/parse.h"
#include "util/ui/stat.h"

struct stat_command {
	struct evlist events;
	struct target_options target;
	struct run_options run_options;
	u64 detail, repeats, interval_ms, most_intervals, timeout_ms;
	bool by_cpu, by_thread, no_events, append;
	const char *path;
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

#define SETTINGS struct stat_command

static const struct option_spec options[] = {
	CUSTOM('d', "detailed", NULL, detail, add_detail,
	       "add cache events; up to three times for more"),
	SWITCH('n', "null", no_events, "count nothing: only time the command"),
	VALUE('r', "repeat", "N", repeats, "run N times, and show the mean and its spread"),
	VALUE('I', "interval-print", "MS", interval_ms, "print the counts of each interval"),
	VALUE(0, "interval-count", "N", most_intervals, "stop after N intervals"),
	VALUE(0, "timeout", "MS", timeout_ms, "stop after this long"),
	SWITCH('A', "no-aggr", by_cpu, "show each CPU apart"),
	SWITCH(0, "per-thread", by_thread, "show each thread apart"),
	VALUE('x', "field-separator", "TEXT", format.separator, "print CSV with this separator"),
	SWITCH('j', "json-output", format.json, "print a JSON object per line"),
	VALUE('o', "output", "FILE", path, "print to this file, not to stderr"),
	SWITCH(0, "append", append, "add to that file"),
	IMPLIED('B', "big-num"),
	IMPLIED(0, "scale"),
	LACKED('M', "metrics", "Count the events with -e; prof derives the common ratios."),
	LACKED(0, "topdown", "Count the events with -e; `prof list topdown` shows them."),
	LACKED(0, "per-socket", "Use -A, or -C with a socket's CPUs."),
	LACKED(0, "per-core", "Use -A, or -C with a core's CPUs."),
	LACKED(0, "table", "Use -r for the mean and its spread."),
	LACKED(0, "pre", "Run that command before prof."),
	LACKED(0, "post", "Run that command after prof."),
	LACKED(0, "log-fd", "Use -o /dev/fd/N."),
	LACKED('S', "sync", "Run sync before prof."),
	LACKED('v', "verbose", "-x shows each counter's running time."),
	{ 0 },
};

static void stat_command__exit(struct stat_command *stat)
{
	run__exit(&stat->run);
	counting__exit(&stat->counting);
	stat_results__exit(&stat->results);
	evlist__exit(&stat->events);
	target_options__exit(&stat->target);
	if (stat->format.out != stderr)
		stream__cleanup(&stat->format.out);
}

static struct error *check_options(const struct stat_command *stat)
{
	if (!target__is_given(&stat->target))
		return error__remedy(error__usage("there is nothing to count"),
				     "Give a command, -p PID, or -a for the whole system.");
	if (!stat->repeats || (stat->repeats > 1 && (!stat->target.command || stat->interval_ms)))
		return error__usage(
			"-r needs a count above 0 and a command, and does not go with -I");
	if (stat->most_intervals && !stat->interval_ms)
		return error__usage("--interval-count needs -I");
	if (stat->by_cpu && stat->by_thread)
		return error__usage("-A and --per-thread do not go together");
	if (stat->format.separator && (stat->format.json || !*stat->format.separator))
		return error__usage("-x needs a separator, and does not go with -j");
	return NULL;
}

static struct error *choose_events(struct stat_command *stat)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};

	if (!stat->events.count && !stat->no_events) {
		TRY(evlist__parse(&stat->events, stat->run.target.is_cpu_wide && !stat->by_thread
							 ? "cpu-clock"
							 : "task-clock"));
		TRY(evlist__parse(
			&stat->events,
			"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"));
	}
	for (size_t i = 0; i < MIN(stat->detail, COUNT_OF(details)); i++)
		TRY(evlist__parse(&stat->events, details[i]));
	return NULL;
}

static struct error *open_output(struct stat_command *stat)
{
	if (stat->format.separator && text__equal(stat->format.separator, "\\t"))
		stat->format.separator = "\t";
	stat->format.out = stat->path && !text__equal(stat->path, "-")
				   ? fopen(stat->path, stat->append ? "ae" : "we")
				   : stderr;
	return stat->format.out ? NULL : error__system(errno, "cannot create %s", stat->path);
}

static void count_intervals(struct stat_command *stat)
{
	struct run *run = &stat->run;
	u64 previous_ns = run->started_ns;

	for (u64 count = 1; !run->should_stop && count - 1 < (stat->most_intervals ?: UINT64_MAX);
	     count++) {
		u64 deadline_ns = run->started_ns + count * stat->interval_ms * NSEC_PER_MSEC;
		SCOPED(counts) counts = { 0 };
		SCOPED(stat_results) results = { 0 };

		while (run__wait(run, deadline_ns) && clock__now_ns() < deadline_ns)
			;

		u64 now_ns = clock__now_ns();

		counting__read(&stat->counting, &counts);
		stat_results__add(&results, &stat->counting, &counts, now_ns - previous_ns);
		stat__print_interval(&stat->format, &stat->counting, &results,
				     now_ns - run->started_ns, count == 1);
		previous_ns = now_ns;
	}
}

static u64 timeval_ns(struct timeval time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_usec * NSEC_PER_USEC;
}

static struct error *count_one_run(struct stat_command *stat)
{
	struct run *run = &stat->run;
	SCOPED(counts) counts = { 0 };

	TRY(counting__start(&stat->counting));
	if (stat->interval_ms)
		count_intervals(stat);
	while (!stat->interval_ms && run__wait(run, UINT64_MAX))
		;

	u64 elapsed_ns = clock__now_ns() - run->started_ns;

	counting__stop(&stat->counting, &counts);
	workload__finish(&run->workload, &run->signals);
	stat_results__add(&stat->results, &stat->counting, &counts, elapsed_ns);
	stat->results.user_ns = timeval_ns(run->workload.usage.ru_utime);
	stat->results.system_ns = timeval_ns(run->workload.usage.ru_stime);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(stat_command) stat = { .repeats = 1 };

	TRY(invocation__parse(invocation, &stat));
	target__take_command(&stat.target, invocation);
	TRY(check_options(&stat));
	stat.run_options.duration_ns =
		stat.run_options.duration_ns ?: stat.timeout_ms * NSEC_PER_MSEC;
	stat.counting = (struct counting){ &stat.events, &stat.run,
					   stat.by_cpu	    ? BY_CPU
					   : stat.by_thread ? BY_THREAD
							    : OVER_ALL };
	TRY(run__init(&stat.run, &stat.run_options, &stat.target));
	TRY(choose_events(&stat));
	TRY(counting__prepare(&stat.counting));
	TRY(open_output(&stat));

	for (u64 i = 0; i < stat.repeats && !stat.run.workload.was_signalled; i++) {
		TRY(count_one_run(&stat));
		invocation->exit_status =
			invocation->exit_status ?: workload__exit_status(&stat.run.workload);
	}
	if (!stat.interval_ms)
		stat__print_totals(&stat.format, &stat.counting, &stat.results);
	return stat.path && ferror(stat.format.out)
		       ? error__system(errno, "cannot write to %s", stat.path)
		       : NULL;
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
			OWN_GROUP("Counting", options),
			GROUP("When", run, run_options),
			{ 0 },
		},
	.run = run,
};
