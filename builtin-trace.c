#include "builtin.h"

#include "util/base/choice.h"
#include "util/base/clock.h"
#include "util/cli/reading.h"
#include "util/cli/recording.h"
#include "util/data/output.h"
#include "util/event/parse.h"
#include "util/event/trial.h"
#include "util/ui/trace/trace.h"

/* Only the calls that the sums have no room for pass through it. */
#define RING_FOR_SUMS (1 * MIB)

/* Events are looked up only for a live run, as a recording's may not exist here. */
struct other_events {
	char *list;
	const char *filter;
};

struct trace_command {
	struct recording_settings recording;
	struct session_options input;
	struct syscall_tracing tracing;
	struct trace_options view;
	VECTOR(struct other_events) others;
	bool adds_calls, only_summary, with_summary, avoids_bpf;
	const char *path;

	struct session *session;
	struct pager pager;
};

static struct error *add_events(void *settings, const char *argument)
{
	struct trace_command *trace = settings;
	SCOPED(strlist) names = { 0 };

	TRY(syscall_selection__parse(&trace->tracing.selection, argument, &names));
	vector__for_each(name, &names)
		strlist__add(&trace->view.events, *name);
	if (!names.count)
		return NULL;

	SCOPED(strbuf) list = { 0 };

	vector__for_each(name, &names)
		strbuf__join(&list, ",", *name);
	vector__push(&trace->others, { .list = strbuf__take(&list) });
	return NULL;
}

static struct error *add_faults(void *settings, const char *argument)
{
	static const char *const events[] = { "major-faults", "minor-faults",
					      "major-faults,minor-faults" };
	size_t choice;

	TRY(choice__find("kind of fault", "maj min all", argument, &choice));
	return add_events(settings, events[choice]);
}

static struct error *set_filter(void *settings, const char *argument)
{
	struct trace_command *trace = settings;

	if (!trace->others.count)
		return error__usage("it must follow a -e that names tracepoints");
	vector__last(&trace->others)->filter = argument;
	return NULL;
}

static struct error *set_duration(void *field, const char *argument)
{
	struct wait_threshold threshold;

	TRY(option__set_wait_threshold(&threshold, argument));
	*(u64 *)field = threshold.ns;
	return NULL;
}

static struct error *set_summary_mode(void *field, const char *argument)
{
	size_t choice;

	TRY(choice__find("mode", "thread total process", argument, &choice));
	*(enum summary_mode *)field = choice;
	return NULL;
}

#define SETTINGS struct trace_command

static const struct option_spec choosing_options[] = {
	WHOLE('e', "event", "CALLS", add_events,
	      "only these calls, as in 'open*,close' or '!futex'; also events"),
	WHOLE(0, "expr", "CALLS", add_events, "the same"),
	WHOLE(0, "filter", "FILTER", set_filter, "a filter for the tracepoints just named"),
	WHOLE('F', "pf", "KIND", add_faults, "page faults too: maj, min or all"),
	SWITCH(0, "syscalls", adds_calls, "all calls, even if only other events are named"),
	CUSTOM(0, "duration", "MS", tracing.filter.longer_than_ns, set_duration,
	       "only calls that take longer"),
	SWITCH(0, "failure", tracing.filter.only_failures, "only calls that fail"),
	SWITCH(0, "no-bpf", avoids_bpf, "use tracepoints as perf does: slower, and with no paths"),
	{ 0 },
};

static const struct option_spec showing_options[] = {
	SWITCH('s', "summary", only_summary, "only a table of calls, errors and times"),
	SWITCH('S', "with-summary", with_summary, "the lines, and then that table"),
	CUSTOM(0, "summary-mode", "MODE", tracing.summary_mode, set_summary_mode,
	       "a table for each: thread, process or total"),
	SWITCH('j', "json", view.json, "a JSON object for each line, and an array for the table"),
	VALUE('o', "output", "FILE", path, "write there; - for standard output"),
	SWITCH('T', "time", view.absolute_times, "times by the clock, not since the start"),
	SWITCH(0, "show-cpu", view.shows_cpus, "the CPU that each call ended on"),
	VALUE(0, "max-events", "N", view.most_lines, "stop after N lines"),
	VALUE(0, "max-stack", "N", view.most_frames, "at most N frames of each stack; implies -g"),
	VALUE(0, "filter-pids", "PIDS", tracing.hidden_pids, "leave these processes out"),
	VALUE('i', "input", "FILE", input.reader.path, "read a recording instead; - for a pipe"),
	SWITCH('f', "force", input.reader.force, "read it even if it is another user's"),
	QUIET("print no advice"),
	IMPLIED(0, "comm errno-summary sort-events libtraceevent_print force-btf bpf-summary"),
	LACKED(0, "bitmask-list", "Use --json, which has a mask as numbers."),
	LACKED(0, "min-stack", "Filter the output of -g --json."),
	LACKED(0, "kernel-syscall-graph",
	       "`prof record --off-cpu` shows where in the kernel calls wait."),
	LACKED(0, "sched", "Use -e sched:sched_switch, or `prof sched`."),
	LACKED(0, "switch-on switch-off show-on-off-events", "Use -D, --control or SIGUSR1."),
	LACKED(0, "max-summary", "Use --summary-mode total, or cut the output."),
	LACKED(0, "map-dump print-sample tool_stats proc-map-timeout",
	       "Leave it out. `prof script -D` prints the records of `prof trace record`."),
	{ 0 },
};

static void trace_command__exit(struct trace_command *trace)
{
	pager__exit(&trace->pager);
	session__delete(trace->session);
	if (trace->view.out && trace->view.out != stdout && trace->view.out != stderr)
		fclose(trace->view.out);
	vector__for_each(other, &trace->others)
		free(other->list);
	vector__free(&trace->others);
	strlist__exit(&trace->view.events);
	syscall_tracing__exit(&trace->tracing);
	recording_settings__exit(&trace->recording);
}

/* As in perf, a -e with only other events leaves the calls out. */
static bool wants_calls(const struct trace_command *trace)
{
	return !trace->others.count || trace->adds_calls || trace->view.prints_summary ||
	       syscall_selection__is_given(&trace->tracing.selection);
}

static struct error *explain_unknown(struct error *error, const char *name)
{
	if (!error || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_*?")])
		return error;
	error__delete(error);
	return syscalls__suggest(error__usage("there is no system call or event '%s'", name), name);
}

static bool is_fault(const struct perf_event_attr *attr)
{
	return attr__is_software(attr, PERF_COUNT_SW_PAGE_FAULTS) ||
	       attr__is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	       attr__is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static struct error *add_other_events(struct trace_command *trace)
{
	struct evlist *events = &trace->recording.live.events;

	vector__for_each(other, &trace->others) {
		TRY(explain_unknown(evlist__parse(events, other->list), other->list));
		if (other->filter)
			TRY(error__prefix(evlist__set_filter(events, other->filter), "--filter"));
	}
	/* Each fault or switch is a line. */
	vector__for_each(slot, events) {
		struct evsel *evsel = *slot;

		if (evsel->attr.type == PERF_TYPE_SOFTWARE && !attr__is_clock(&evsel->attr) &&
		    !evsel->has_own_period)
			evsel->attr.sample_period = evsel->has_own_period = true;
		if (is_fault(&evsel->attr))
			evsel->attr.sample_type |= PERF_SAMPLE_ADDR;
	}
	return NULL;
}

static struct error *add_tracepoints_of_calls(struct trace_command *trace)
{
	struct evlist *events = &trace->recording.live.events;

	if (!trial__may_watch_kernel() || (geteuid() && !trial__may_watch_cpus()))
		return error__remedy(
			error__system(EPERM, "tracing system calls needs root"),
			"Run it with sudo, or give prof CAP_BPF and CAP_PERFMON. As you are, `prof record -g --off-cpu` shows where a program waits, and `prof latency` times a function of libc.");
	TRY(evlist__parse(events, SYSCALL_ENTRY_EVENT "," SYSCALL_EXIT_EVENT));
	if (!trace->avoids_bpf)
		notice("paths are not shown and calls may be lost, as prof cannot use BPF here: it needs Linux 5.17 with BTF, and CAP_BPF");
	return NULL;
}

static struct error *choose_what_to_trace(struct trace_command *trace,
					  const struct invocation *invocation)
{
	struct live_options *live = &trace->recording.live;
	struct sampling_options *sampling = &live->sampling;
	bool uses_bpf = wants_calls(trace) && !trace->avoids_bpf && syscall_tracing__is_possible();

	target__take_command(&live->target, invocation);
	TRY(add_other_events(trace));
	if (uses_bpf)
		syscall_tracing__add_to(&trace->tracing, &live->events, &live->extensions);
	else if (wants_calls(trace))
		TRY(add_tracepoints_of_calls(trace));
	target__default_to_system(&live->target);
	trace->tracing.sums = uses_bpf && trace->view.prints_summary && !trace->view.most_lines;
	if (trace->view.most_frames && !sampling->stacks.method)
		sampling->stacks.method = STACKS_UNWOUND;
	if (!sampling->stacks.method)
		sampling->jit = NO;
	if (trace->tracing.sums && !trace->tracing.writes && !sampling->ring_size)
		sampling->ring_size = RING_FOR_SUMS;
	return NULL;
}

/* A command keeps its standard output to itself. */
static struct error *open_output(struct trace_command *trace)
{
	SCOPED(output) output = { 0 };

	if (!trace->path || text__equal(trace->path, "-")) {
		trace->view.out = trace->path || trace->input.reader.path ? stdout : stderr;
		return NULL;
	}
	TRY(output__create(
		&output,
		&(struct output_options){ .path = trace->path, .kind = OUTPUT_LOG, .mode = 0600 }));
	trace->view.out = fdopen(TAKE_FD(output.fd), "w");
	return trace->view.out ? NULL : error__system(errno, "cannot write to %s", trace->path);
}

static struct error *trace_live(struct trace_command *trace, struct invocation *invocation)
{
	struct live_options *live = &trace->recording.live;

	trace->tracing.writes = trace->view.prints_lines;
	trace->view.shows_all_events = true;
	live->stdout_is_taken = trace->path && text__equal(trace->path, "-");
	TRY(choose_what_to_trace(trace, invocation));
	TRY(session__open_live(live, &trace->input.symbols, &trace->session));
	TRY(open_output(trace));
	trace->session->machine->keeps_dead_threads = trace->view.prints_summary;
	vector__push(&trace->tracing.hidden_pids, getpid());
	number__sort_list(&trace->tracing.hidden_pids);
	if (live->target.pids.count || live->target.tids.count || !live->target.command)
		trace->view.origin_ns = clock__now_ns();
	TRY(live__start(trace->session->live));
	TRY(trace__print(trace->session, &trace->view));
	invocation->exit_status = live__finish(trace->session->live);
	return NULL;
}

static struct error *trace_recording(struct trace_command *trace,
				     const struct invocation *invocation)
{
	const struct target_options *target = &trace->recording.live.target;

	if (invocation->arguments[0])
		return error__usage("give either -i or a command");
	if (target->user || target->cgroup)
		return error__usage(
			"a recording can be filtered by -p, -t and -C, but not by -u or -G");
	trace->view.tasks =
		(struct filter){ .pids = target->pids, .tids = target->tids, .cpus = target->cpus };
	trace->view.shows_all_events =
		!trace->others.count && !trace->tracing.selection.included.count;
	trace->input.reader.in_order = trace->input.names_each_batch = true;
	trace->input.keeps_dead_threads = trace->view.prints_summary;
	TRY(input__open_session(&trace->input, NULL, &trace->session));
	TRY(open_output(trace));
	if (trace->view.out == stdout)
		pager__start(&trace->pager);
	TRY(trace__print(trace->session, &trace->view));
	return reader__verdict(trace->session->reader);
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(trace_command) trace = { .view.tracing = &trace.tracing };

	TRY(invocation__parse(invocation, &trace));
	trace.view.prints_summary = trace.only_summary || trace.with_summary;
	trace.view.prints_lines = trace.with_summary || !trace.only_summary;
	trace.view.shows_calls = wants_calls(&trace);
	if (!trace.view.prints_lines &&
	    (trace.recording.live.sampling.stacks.method || trace.view.most_frames))
		return error__remedy(
			error__usage("-s prints no stacks"),
			"Use -S, or `prof trace record -g` and then `prof report -s syscall`.");
	return trace.input.reader.path ? trace_recording(&trace, invocation)
				       : trace_live(&trace, invocation);
}

static struct error *run_record(struct invocation *invocation)
{
	SCOPED(trace_command) trace = { .tracing.writes = true };
	const struct syscall_tracing *tracing = &trace.tracing;

	TRY(invocation__parse(invocation, &trace));
	TRY(choose_what_to_trace(&trace, invocation));
	if (!tracing->extension &&
	    (syscall_selection__is_given(&tracing->selection) || tracing->filter.only_failures ||
	     tracing->filter.longer_than_ns))
		notice("without BPF all calls are recorded: choose among them with `prof trace -i`");
	return recording__make(&trace.recording, invocation);
}

static const struct command cmd_trace_record = {
	.name = "trace record",
	.summary = "Record system calls for `trace -i`, `report` and `flame`",
	.operands = "[--] [command...]",
	.runs_command = true,
	.groups = (const struct option_group[]){ GROUP("Target", target, recording.live.target),
						 OWN_GROUP("What to trace", choosing_options),
						 GROUP("What to trace", copying,
						       recording.live.sampling),
						 GROUP("When", run, recording.live.run),
						 GROUP("Output", output, recording),
						 { 0 } },
	.run = run_record,
};

const struct command cmd_trace = {
	.name = "trace",
	.summary = "Show system calls with their arguments and times, or sum them up",
	.operands = "[record] [options] [--] [command...]",
	.runs_command = true,
	.groups = (const struct option_group[]){ OWN_GROUP("Output", showing_options),
						 GROUP("Names", symbol, input.symbols),
						 GROUP("Target", target, recording.live.target),
						 OWN_GROUP("What to trace", choosing_options),
						 GROUP("What to trace", copying,
						       recording.live.sampling),
						 GROUP("When", run, recording.live.run),
						 { 0 } },
	.subcommands = (const struct command *const[]){ &cmd_trace_record, NULL },
	.run = run,
};
