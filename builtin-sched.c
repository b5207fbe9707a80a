#include "builtin.h"

#include "util/cli/reading.h"
#include "util/cli/recording.h"
#include "util/cli/sched-events.h"
#include "util/ui/sched/views.h"

static struct error *run_record(struct invocation *invocation)
{
	SCOPED(recording_settings) settings = { 0 };

	TRY(invocation__parse(invocation, &settings));
	target__take_command(&settings.live.target, invocation);
	TRY(sched_events__choose(&settings.live));
	return recording__make(&settings, invocation);
}

struct sched_view {
	struct session_options input;
	struct sched_options options;
	struct session *session;
	struct pager pager;
	bool has_sums;
};

static void sched_view__exit(struct sched_view *view)
{
	pager__exit(&view->pager);
	session__delete(view->session);
	filter__exit(&view->options.filter);
}

static struct error *walk_through(struct sched_view *view,
				  struct error *(*show)(struct sched_walk *))
{
	SCOPED(sched_walk) walk = { 0 };

	TRY(sched_walk__init(&walk, view->session, &view->options));
	if (!sched_decoder__has_wakeups(walk.schedule.decoder) && show != sched__map)
		hint("the recording has no wakeups, so delays are known only after preemption");
	pager__start(&view->pager);
	TRY(show(&walk));
	view->has_sums = sched_decoder__has_met_sums(walk.schedule.decoder);
	return NULL;
}

static struct error *run_view(struct invocation *invocation,
			      struct error *(*show)(struct sched_walk *))
{
	SCOPED(sched_view)
	view = { .input.reader = { .in_order = true,
				   .is_used_serially = true,
				   .wants_samples = sched_decoder__may_use } };

	view.options.stacks = show == sched__timehist;
	TRY(invocation__parse(invocation, &view));
	view.options.summary_only |= view.options.tree && !view.options.with_summary;
	view.options.no_headings = diagnostics__are_quiet();
	TRY(input__open_session(&view.input, &view.options.filter, &view.session));
	TRY(walk_through(&view, show));
	pager__exit(&view.pager);
	if (view.has_sums)
		notice("floods of short waits were summed, so their switches are missing: record with --switch-events too");

	u64 lost = scan_counts__lost(session__counts(view.session));

	if (lost)
		hint("%" PRIu64 " records were lost: times across the gaps are left unknown", lost);
	return reader__verdict(view.session->reader);
}

static struct error *run_timehist(struct invocation *invocation)
{
	return run_view(invocation, sched__timehist);
}

static struct error *run_latency(struct invocation *invocation)
{
	return run_view(invocation, sched__latency);
}

static struct error *run_map(struct invocation *invocation)
{
	return run_view(invocation, sched__map);
}

#define SETTINGS struct recording_settings

static const struct option_spec record_options[] = {
	IMPLIED('R', "raw-samples"),
	LACKED('e', "event filter",
	       "Use `prof record --switch-events -e`: the views read that too."),
	LACKED('k', "clockid max-size switch-output overwrite",
	       "Use `prof record --switch-events`, which has it: the views read that too."),
	{ 0 },
};

static const struct command cmd_sched_record = {
	.name = "sched record",
	.summary = "Record context switches, with or without root",
	.operands = "[--] [command...]",
	.runs_command = true,
	.groups =
		(const struct option_group[]){
			GROUP("Target", target, live.target),
			GROUP("What to record", copying, live.sampling),
			GROUP("When", run, live.run),
			OWN_GROUP("Output", output_options),
			OWN_GROUP("perf's", record_options),
			{ 0 },
		},
	.run = run_record,
};

#undef SETTINGS
#define SETTINGS struct sched_view

static const struct option_spec filters[] = {
	VALUE('p', "pid", "PIDS", options.filter.pids, "only these processes"),
	VALUE('t', "tid", "TIDS", options.filter.tids, "only these threads"),
	VALUE('c', "comms", "NAMES", options.filter.comms, "only these commands"),
	VALUE('C', "cpu", "CPUS", options.filter.cpus, "only these CPUs"),
	CUSTOM(0, "time", "RANGE", options.filter.times, option__add_times,
	       "only START,END in seconds, or 10%-30%"),
	LACKED('D', "dump-raw-trace", "Use `prof script -D`."),
	LACKED('v', "verbose", "`prof script` shows the records that this view is made from."),
	{ 0 },
};

static const struct option_spec timehist_options[] = {
	SWITCH('s', "summary", options.summary_only, "only each task's totals"),
	SWITCH('S', "with-summary", options.with_summary, "the rows, then the totals"),
	SWITCH(0, "tree", options.tree, "total run times over the process tree"),
	SWITCH('w', "wakeups", options.wakeups, "show wakeups"),
	SWITCH('M', "migrations", options.migrations, "show migrations"),
	SWITCH('V', "cpu-visual", options.cpu_visual, "mark the CPU of each row"),
	SWITCH('n', "next", options.next, "show the next task"),
	SWITCH(0, "state", options.state, "show the state that a task left in"),
	SWITCH('I', "idle-hist", options.idle_only,
	       "only idle time, and the stacks that led to it"),
	SWITCH(0, "show-prio", options.priority, "show priorities"),
	SWITCH('P', "pre-migrations", options.pre_migration, "show the delay before a migration"),
	SWITCH('g', "call-graph", options.stacks, "show recorded stacks (the default)"),
	VALUE(0, "max-stack", "N", options.max_frames, "exactly the innermost N frames of them"),
	SWITCH('j', "json", options.json, "print a JSON object per line"),
	LACKED(0, "prio", "Use --show-prio, or select by `prio` from --json."),
	{ 0 },
};

static const struct option_spec latency_options[] = {
	VALUE('s', "sort", "KEYS", options.sort,
	      "total, avg, max, median, p99, switch, runtime, pid"),
	SWITCH('p', "pids", options.by_thread, "a row per thread, not per name"),
	SWITCH('j', "json", options.json, "print a JSON object per line"),
	SWITCH('H', "histogram", options.histogram, "add a histogram of all the delays"),
	VALUE(0, "CPU", "CPUS", options.filter.cpus, "the same as --cpu"),
	LACKED(0, "hist-mode",
	       "The histogram's ranges double; `prof sched timehist -j` has each delay."),
	{ 0 },
};

static const struct option_spec map_options[] = {
	SWITCH(0, "compact", options.compact, "columns only for CPUs that switch"),
	VALUE(0, "cpus", "CPUS", options.filter.cpus, "the same as --cpu"),
	VALUE(0, "task-name", "NAMES", options.filter.comms, "the same as --comms"),
	LACKED(0, "color-pids color-cpus", "Show them alone, with --pid or --cpu."),
	LACKED(0, "fuzzy-name", "Give whole names; `prof sched latency` lists them."),
	{ 0 },
};

static const struct command cmd_sched_timehist = {
	.name = "sched timehist",
	.summary = "Show each stay on a CPU, with the wait and the delay before it",
	.groups = (const struct option_group[]){ INPUT_GROUPS(input),
						 OWN_GROUP("Output", timehist_options),
						 OWN_GROUP("Filters", filters),
						 { 0 } },
	.run = run_timehist,
};

static const struct command cmd_sched_latency = {
	.name = "sched latency",
	.summary = "Show how long tasks waited for a CPU, and what held it",
	.groups = (const struct option_group[]){ GROUP("Input", input, input),
						 OWN_GROUP("Output", latency_options),
						 OWN_GROUP("Filters", filters),
						 { 0 } },
	.run = run_latency,
};

static const struct command cmd_sched_map = {
	.name = "sched map",
	.summary = "Show what ran on each CPU",
	.groups = (const struct option_group[]){ GROUP("Input", input, input),
						 OWN_GROUP("Output", map_options),
						 OWN_GROUP("Filters", filters),
						 { 0 } },
	.run = run_map,
};

const struct command cmd_sched = {
	.name = "sched",
	.summary = "See where threads wait, and why",
	.operands = "COMMAND [options]",
	.subcommands = (const struct command *const[]){ &cmd_sched_record, &cmd_sched_timehist,
							&cmd_sched_latency, &cmd_sched_map, NULL },
};
