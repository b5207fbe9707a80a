#include "builtin.h"

#include "util/base/choice.h"
#include "util/cli/exporting.h"
#include "util/cli/recording.h"
#include "util/ui/browser/browser.h"
#include "util/ui/locks.h"

#define USUAL_THRESHOLD 5.0
/*
 * Lower than `record` has it, since what a holder did is known only for waits that are not summed.
 */
#define SUMMED_BELOW_NS (100 * NSEC_PER_USEC)

struct lock_command {
	struct recording_settings recording;
	struct memory_recording recorded;
	struct exporting shown; /* its path is that of the flame graph, if any */
	struct locks locks;
	u64 most_rows;
	bool stdio, tui, json, draws_waiters;
};

static void lock_command__exit(struct lock_command *command)
{
	locks__exit(&command->locks);
	exporting__exit(&command->shown);
	memory_recording__exit(&command->recorded);
	recording_settings__exit(&command->recording);
}

static struct error *parse(struct lock_command *command, struct invocation *invocation)
{
	command->shown.view.graph = (struct graph_options){ .threshold = USUAL_THRESHOLD };
	TRY(invocation__parse(invocation, command));
	command->shown.view.no_headings = diagnostics__are_quiet();
	if (command->json + command->tui + !!command->shown.path > 1)
		return error__usage("give only one of --json, --tui and --flame");
	if (command->draws_waiters && !command->shown.path)
		return error__usage("--waiters is for --flame");
	return NULL;
}

static struct error *draw_flame(struct lock_command *command)
{
	command->shown.locks = &command->locks;
	command->shown.view.time_view = OFF_CPU;
	command->shown.event = command->draws_waiters ? WAITERS_TABLE : HOLDERS_TABLE;
	return exporting__run(&command->shown, exporting__flame_format(&command->shown));
}

static bool wants_browser(const struct lock_command *command)
{
	return command->tui || (browser__is_available() && !command->stdio && !command->json &&
				!command->most_rows && !command->shown.view.no_headings);
}

static struct error *present(struct lock_command *command, const struct layout *layout,
			     struct analysis *analysis)
{
	struct lock_view view = { .locks = &command->locks,
				  .layout = layout,
				  .analysis = analysis,
				  .most_rows = command->most_rows };
	SCOPED(pager) pager = { 0 };

	if (wants_browser(command))
		return browser__run(&(struct browser_options){
			.layout = layout, .analysis = analysis, .look = &command->shown.look });
	pager__start(&pager);
	(command->json ? lock_view__print_json : lock_view__print)(&view, stdout);
	fflush(stdout);
	return NULL;
}

static struct error *show(struct lock_command *command)
{
	struct exporting *shown = &command->shown;
	AUTO(session) *session = NULL;
	SCOPED(layout) layout = { 0 };

	if (shown->path)
		return draw_flame(command);
	TRY(input__open_session(&shown->input, &shown->filter, &session));
	TRY(lock_view__lay_out(&layout, &shown->view, &shown->filter, session->header));
	if (wants_browser(command))
		browser__ask(&layout.analysis);

	AUTO(analysis) *analysis = analysis__new(session, &layout.analysis);

	TRY(locks__read(&command->locks, analysis));
	analysis__sort(analysis);
	if (command->locks.shown_ns)
		TRY(present(command, &layout, analysis));
	locks__print_notices(&command->locks);
	return input__conclude(analysis, true);
}

static void choose_what_to_record(struct live_options *live, const struct invocation *invocation)
{
	target__take_command(&live->target, invocation);
	target__default_to_system(&live->target);
	live->sampling.stacks.method = live->sampling.stacks.method ?: STACKS_UNWOUND;
	live->sampling.off_cpu = true;
	if (!live->sampling.off_cpu_threshold.is_given)
		live->sampling.off_cpu_threshold =
			(struct wait_threshold){ .is_given = true, .ns = SUMMED_BELOW_NS };
}

static struct error *run_record(struct invocation *invocation)
{
	SCOPED(recording_settings) settings = { 0 };

	TRY(invocation__parse(invocation, &settings));
	choose_what_to_record(&settings.live, invocation);
	return recording__make(&settings, invocation);
}

static struct error *run_report(struct invocation *invocation)
{
	SCOPED(lock_command) command = { 0 };

	TRY(parse(&command, invocation));
	return show(&command);
}

static struct error *run_contention(struct invocation *invocation)
{
	SCOPED(lock_command) command = { 0 };
	struct live_options *live = &command.recording.live;

	TRY(parse(&command, invocation));
	if (command.shown.path)
		TRY(exporting__check(&command.shown, exporting__flame_format(&command.shown)));
	command.shown.program = invocation->arguments[0] ?: "locks";
	if (target__is_given(&live->target) && !invocation->arguments[0] && !live->run.duration_ns)
		hint("recording until the target ends, or Ctrl-C");
	choose_what_to_record(live, invocation);
	TRY(memory_recording__make(&command.recorded, &command.recording, invocation));
	command.shown.input.reader.path = command.recorded.path;
	return show(&command);
}

static struct error *set_order(void *field, const char *argument)
{
	static const char *const keys[] = { "waited", "count", "longest", "p99" };
	size_t choice;

	/* The last three are perf's names for the first three. */
	TRY(choice__find("key", "waited count longest p99 wait_total contended wait_max", argument,
			 &choice));
	*(const char **)field = keys[choice % COUNT_OF(keys)];
	return NULL;
}

static struct error *add_kinds(void *field, const char *argument)
{
	SCOPED(strlist) words = { 0 };
	SCOPED(strbuf) names = { 0 };
	size_t choice;

	for (enum lock_kind kind = LOCK_MUTEX; kind < NR_LOCK_KINDS; kind++)
		strbuf__join(&names, " ", lock_kind__name(kind));
	strlist__split(&words, argument, ",");
	vector__for_each(word, &words) {
		TRY(choice__find("type of lock", strbuf__str(&names), *word, &choice));
		*(u32 *)field |= (u32)BIT(LOCK_MUTEX + choice);
	}
	return NULL;
}

typedef struct sampling_options holder_settings;

#define SETTINGS holder_settings

static const struct option_spec holder_options[] = {
	CUSTOM('F', "freq", "HZ", frequency, option__set_frequency,
	       "samples a second (default 999)"),
	CUSTOM(0, "off-cpu-thresh", "MS", off_cpu_threshold, option__set_wait_threshold,
	       "in floods, sum only shorter waits (default 0.1; 0 for none)"),
	{ 0 },
};

#undef SETTINGS
#define SETTINGS struct lock_command

static const struct option_spec showing_options[] = {
	CUSTOM('k', "key", "KEY", shown.view.sort, set_order,
	       "rank by waited (the default), count, longest or p99"),
	VALUE('E', "entries", "N", most_rows, "show the first N locks (default 10)"),
	SWITCH(0, "callers", locks.options.by_caller,
	       "a row for each function that waits, not for each lock"),
	CUSTOM(0, "graph", "STYLE", shown.view.graph, option__set_graph,
	       "graph, fractal, flat, folded or none,THRESHOLD,ORDER"),
	SWITCH(0, "stdio", stdio, "print text, even on a terminal"),
	SWITCH(0, "tui", tui, "browse, which is the default on a terminal"),
	SWITCH('j', "json", json, "print a JSON object for each lock"),
	VALUE(0, "flame", "FILE", shown.path,
	      "draw what the holders did: a page, or a picture if it ends in .svg"),
	SWITCH(0, "waiters", draws_waiters, "draw the waiters' stacks instead"),
	VALUE('L', "lock-filter", "REGEX", locks.options.names, "only locks with such a name"),
	CUSTOM('Y', "type-filter", "TYPES", locks.options.kinds, add_kinds,
	       "only mutex, rwlock, semaphore, condition and so on"),
	VALUE('c', "comms", "NAMES", locks.options.waiters.comms,
	      "only the waits of these commands"),
	IMPLIED('b', "use-bpf"),
	IMPLIED('l', "lock-addr"),
	IMPLIED('o', "lock-owner"),
	LACKED(0, "threads", "Choose a thread's waits with `prof lock report --tid`."),
	LACKED('x', "field-separator field", "Use --json."),
	LACKED('S', "callstack-filter", "Use --callers."),
	LACKED(0, "output", "Redirect the text, or keep the recording with `prof lock record`."),
	{ 0 },
};

static const struct option_spec report_options[] = {
	VALUE(0, "pid", "PIDS", locks.options.waiters.pids, "only the waits of these processes"),
	VALUE(0, "tid", "TIDS", locks.options.waiters.tids, "only the waits of these threads"),
	CUSTOM(0, "time", "RANGE", shown.filter.times, option__add_times,
	       "only START,END in seconds or as times of day, or 10%-30%"),
	{ 0 },
};

static const struct option_spec contention_options[] = {
	QUIET("print no headings or advice"),
	{ 0 },
};

static const struct command cmd_lock_contention = {
	.name = "lock contention",
	.summary = "Record, and show which locks were waited for and what their holders did",
	.operands = "[--] [command...]",
	.runs_command = true,
	.groups =
		(const struct option_group[]){
			GROUP("Target", target, recording.live.target),
			OWN_GROUP("Output", showing_options),
			OWN_GROUP("Output", contention_options),
			GROUP("What to record", holder, recording.live.sampling),
			GROUP("What to record", copying, recording.live.sampling),
			GROUP("When", run, recording.live.run),
			{ 0 } },
	.run = run_contention,
};

static const struct command cmd_lock_report = {
	.name = "lock report",
	.summary = "Show the same for a recording that has time off the CPU",
	.groups = (const struct option_group[]){ OWN_GROUP("Output", showing_options),
						 OWN_GROUP("Filters", report_options),
						 INPUT_GROUPS(shown.input),
						 { 0 } },
	.run = run_report,
};

#undef SETTINGS
#define SETTINGS struct recording_settings

static const struct command cmd_lock_record = {
	.name = "lock record",
	.summary = "Record waits and their holders for `lock report`",
	.operands = "[--] [command...]",
	.runs_command = true,
	.groups = (const struct option_group[]){ GROUP("Target", target, live.target),
						 GROUP("What to record", holder, live.sampling),
						 GROUP("What to record", copying, live.sampling),
						 GROUP("When", run, live.run),
						 OWN_GROUP("Output", output_options),
						 { 0 } },
	.run = run_record,
};

const struct command cmd_lock = {
	.name = "lock",
	.summary = "See which locks are contended, and what their holders do",
	.operands = "COMMAND [options]",
	.subcommands = (const struct command *const[]){ &cmd_lock_contention, &cmd_lock_record,
							&cmd_lock_report, NULL },
};
