#include "builtin.h"

#include "util/cli/measuring.h"
#include "util/cli/reading.h"
#include "util/event/trial.h"
#include "util/ui/overview.h"
#include "util/ui/watch.h"

#include <ctype.h>

#define WHOLE_SYSTEM_TAKES "watching the whole system takes root, or kernel.perf_event_paranoid 0"

enum {
	PLAIN_ROWS = 25
};

struct top {
	struct live_options live;
	struct symbol_options symbols;
	struct filter filter;
	struct view_options view;
	struct annotated_options look;
	struct watch watch;

	char *own_uid;
	struct session *session;
	struct layout layout;
};

/* A method of recording with its size, a style of showing, or the one and then the other. */
static struct error *set_call_graph(void *settings, const char *argument)
{
	struct top *top = settings;
	struct stack_options *stacks = &top->live.sampling.stacks;
	const char *style = strchrnul(argument, ',');
	AUTO_FREE char *name = xstrndup(argument, (size_t)(style - argument));
	AUTO(error) *not_a_method = stack_options__parse(&(struct stack_options){ 0 }, name);

	if (not_a_method) {
		stacks->method = stacks->method ?: STACKS_UNWOUND;
		return graph_options__parse(&top->view.graph, argument);
	}
	if (*style && isdigit((u8)style[1]))
		style = strchrnul(style + 1, ',');

	AUTO_FREE char *method = xstrndup(argument, (size_t)(style - argument));

	TRY(stack_options__parse(stacks, method));
	return graph_options__parse(&top->view.graph, style);
}

#define SETTINGS struct top

static const struct option_spec options[] = {
	CUSTOM('d', "delay", "TIME", watch.interval_ns, option__set_time,
	       "seconds between refreshes (default 2)"),
	SWITCH('z', "zero", watch.feed.zeroes, "start each refresh from nothing"),
	SWITCH('K', "hide_kernel_symbols", filter.hides_kernel, "leave out the kernel's functions"),
	SWITCH('U', "hide_user_symbols", filter.hides_user, "leave out all others"),
	WHOLE(0, "call-graph", "METHOD", set_call_graph, "as for record, or a style as for report"),
	SWITCH(0, "stdio", watch.is_text, "print each refresh as text"),
	VALUE('E', "entries", "N", watch.most_rows, "print this many rows (default 25)"),
	VALUE(0, "iterations", "N", watch.most_refreshes, "stop after printing N times"),
	SWITCH(0, "inline", view.inlines, "show inlined functions as frames"),
	IMPLIED(0, "tui force no-bpf-event"),
	LACKED('r', "realtime", "Start prof under chrt, or raise -m to lose less."),
	LACKED('f', "count-filter", "Use --percent-limit."),
	LACKED(0, "sym-annotate", "Press a on the function."),
	LACKED('D', "dump-symtab", "-v lists the files that names come from."),
	LACKED(0, "overwrite", "Use -z to show only the latest samples."),
	LACKED(0, "all-cgroups", "Watch one cgroup with -G."),
	LACKED(0, "namespaces", "Processes in containers are named without it."),
	LACKED(0, "num-thread-synthesize proc-map-timeout", "prof needs no tuning to read /proc."),
	{ 0 },
};

static void top__exit(struct top *top)
{
	watch__exit(&top->watch);
	layout__exit(&top->layout);
	session__delete(top->session);
	live_options__exit(&top->live);
	filter__exit(&top->filter);
	view_options__exit(&top->view);
	free(top->own_uid);
}

static struct error *watch_own_processes(struct top *top)
{
	SCOPED(target) trial = { .cgroup = -1 };

	top->live.target.user = top->own_uid = format_new("%u", getuid());

	AUTO(error) *none = target__init(&trial, &top->live.target);

	if (none)
		return error__remedy(
			error__new(
				"there is nothing to watch: you have no other processes, and " WHOLE_SYSTEM_TAKES),
			"Give a command, as in `prof top -- ./app`.");
	top->watch.has_own_processes_only = true;
	notice("showing your own processes: " WHOLE_SYSTEM_TAKES);
	return NULL;
}

static struct error *choose_target(struct top *top)
{
	struct target_options *target = &top->live.target;

	if (target__is_given(target))
		return NULL;
	target->system_wide = trial__may_watch_cpus();
	return target->system_wide ? NULL : watch_own_processes(top);
}

static struct error *start(struct top *top)
{
	TRY(choose_target(top));
	top->live.sampling.off_cpu = top->live.splits_waits =
		time_view__needs_waits(top->view.time_view);
	top->live.sampling.heap = top->view.heap.view;
	top->live.terminal_is_taken = !top->watch.is_text;
	TRY(session__open_live(&top->live, &top->symbols, &top->session));
	TRY(layout__init(&top->layout, &top->view, &top->filter, top->session->header, "dso,sym"));
	top->layout.analysis.shows_progress = false;
	if (!top->watch.is_text)
		browser__ask(&top->layout.analysis);
	return watch__start(&top->watch, top->session, &top->layout);
}

static struct error *check_options(const struct top *top)
{
	TRY(view_options__check(&top->view));
	if (top->watch.interval_ns < 50 * NSEC_PER_MSEC)
		return error__usage("-d must be at least 0.05 seconds");
	if (!time_ranges__are_in_seconds(&top->filter.times))
		return error__usage(
			"--time cannot take percentages or times of day of a live profile");
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(top) top = { .view = { .graph = GRAPH_OPTIONS_DEFAULT, .inlines = NO } };
	struct watch *watch = &top.watch;

	watch->interval_ns = 2 * NSEC_PER_SEC;
	watch->most_rows = PLAIN_ROWS;
	TRY(invocation__parse(invocation, &top));
	TRY(check_options(&top));
	target__take_command(&top.live.target, invocation);
	watch->is_text |= watch->most_refreshes || !browser__is_available();
	view_options__choose_overview(&top.view, &top.filter, watch->is_text);
	TRY(start(&top));
	if (!watch->is_text)
		return browser__run(&(struct browser_options){ .layout = &top.layout,
							       .analysis = watch->analysis,
							       .look = &top.look,
							       .feed = &watch->feed });
	watch__print(watch);
	return NULL;
}

const struct command cmd_top = {
	.name = "top",
	.summary = "Watch a live profile",
	.operands = "[--] [command...]",
	.runs_command = true,
	.groups =
		(const struct option_group[]){
			OWN_GROUP("Display", options),
			GROUP("Target", target, live.target),
			GROUP("What to sample", event, live.events),
			GROUP("What to sample", sampling, live.sampling),
			GROUP("What to sample", level, live.sampling.levels),
			GROUP("What to sample", copying, live.sampling),
			GROUP("Heap", heap_view, view.heap),
			GROUP("Heap", heap, live.sampling),
			GROUP("Table", view, view),
			GROUP("Table", waiting, view),
			GROUP("Table", frame, view),
			GROUP("Filters", filter, filter),
			GROUP("Names and code", symbol, symbols),
			GROUP("Names and code", code, look),
			{ 0 },
		},
	.run = run,
};
