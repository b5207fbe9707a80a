#include "builtin.h"

#include "util/cli/reading.h"
#include "util/ui/describe.h"
#include "util/ui/dump.h"
#include "util/ui/script/script.h"

struct script_command {
	struct session_options input;
	struct script_options script;
	bool header, header_only, dump;
	struct session *session;
	struct pager pager;
};

static struct error *set_fields(void *field, const char *argument)
{
	return script_fields__parse(field, argument);
}

static struct error *set_times(enum script_times *times, enum script_times wanted)
{
	if (*times != TIMES_AS_RECORDED && *times != wanted)
		return error__usage("give only one of --reltime and --deltatime");
	*times = wanted;
	return NULL;
}

static struct error *count_from_first(void *field, const char *argument)
{
	return set_times(field, TIMES_SINCE_FIRST);
}

static struct error *count_from_previous(void *field, const char *argument)
{
	return set_times(field, TIMES_SINCE_PREVIOUS);
}

#define SETTINGS struct script_command

static const struct option_spec options[] = {
	CUSTOM('F', "fields", "FIELDS", script.fields, set_fields,
	       "comm,tid,time,ip,sym...; or +pid,-period"),
	SWITCH(0, "ns", script.nanoseconds, "times to the nanosecond"),
	CUSTOM(0, "reltime", NULL, script.times, count_from_first, "times since the first line"),
	CUSTOM(0, "deltatime", NULL, script.times, count_from_previous,
	       "times since the line before"),
	SWITCH(0, "full-source-path", script.full_source_paths, "whole paths in srcline"),
	SWITCH('j', "json", script.json, "print a JSON object per line"),
	SWITCH('G', "hide-call-graph", script.hides_stacks, "print each sample's own frame alone"),
	VALUE(0, "max-stack", "N", script.max_frames, "print at most N frames of each stack"),
	SWITCH(0, "inline", script.inlines, "print inlined functions as frames (the default)"),
	SWITCH(0, "show-task-events", script.tasks, "print forks, execs, renames and exits"),
	SWITCH(0, "show-mmap-events", script.maps, "print maps"),
	SWITCH(0, "show-switch-events", script.switches, "print context switches"),
	SWITCH(0, "show-lost-events", script.losses, "print losses"),
	SWITCH(0, "show-heap-events", script.heap_changes, "print frees, and how much is resident"),
	SWITCH(0, "header", header, "describe the recording first"),
	SWITCH(0, "header-only", header_only, "only describe the recording"),
	SWITCH('D', "dump-raw-trace", dump, "print every record instead, in the file's order"),
	IMPLIED(0, "demangle-kernel merge-callchains"),
	LACKED('s', "script dlfilter dlarg list-dlfilters", "Pipe --json into your program."),
	LACKED('g', "gen-script", "Pipe --json into your program."),
	LACKED('l', "list", "`prof flame` and `prof export` do what perf's usual scripts do."),
	LACKED('a', "all-cpus", "Use `prof record -a -o - | prof script`."),
	LACKED('I', "show-info", "Use --header."),
	LACKED('L', "Latency", "Use trace-cmd for the state of interrupts and preemption."),
	LACKED(0, "debug-mode",
	       "`prof report --quality` counts losses; samples always come in order."),
	LACKED(0, "itrace call-trace call-ret-trace insn-trace xed graph-function max-blocks",
	       "Use perf: prof does not decode hardware traces."),
	LACKED(0, "guest-code guestkallsyms guestmodules guestmount guestvmlinux",
	       "Use perf, or run prof in the guest."),
	LACKED(0,
	       "dump-unsorted-raw-trace show-bpf-events show-cgroup-events show-namespace-events",
	       "-D prints every record, in the file's order."),
	LACKED(0, "show-round-events show-text-poke-events",
	       "-D prints every record, in the file's order."),
	LACKED(0, "switch-on switch-off show-on-off-events", "Choose the span with --time."),
	LACKED(0, "addr2line unwind-style", "Leave it out: prof unwinds and reads lines itself."),
	LACKED(0, "stitch-lbr", "`prof record -g` gives whole stacks."),
	LACKED(0, "stop-bt", "Use --max-stack, or --hide for the outer functions."),
	LACKED(0, "addr-range",
	       "-S takes whole functions; for addresses, filter the output of -F ip."),
	LACKED(0, "per-event-dump", "Use --json, and split it by its member `event`."),
	LACKED(0, "show-kernel-path",
	       "`prof buildid-list` shows where the kernel's names came from."),
	{ 0 },
};

static void script_command__exit(struct script_command *command)
{
	pager__exit(&command->pager);
	session__delete(command->session);
	filter__exit(&command->script.filter);
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(script_command) command = { .script.inlines = true };
	SCOPED(strlist) misses = { 0 };

	command.input.reader.in_order = command.input.names_each_batch = true;
	TRY(invocation__parse(invocation, &command));
	if (command.dump) {
		pager__start(&command.pager);
		command.input.reader.observer = dump__print;
	}
	TRY(input__open_session(&command.input, &command.script.filter, &command.session));
	if (!command.dump)
		pager__start(&command.pager);
	if (command.header || command.header_only)
		describe__header(command.session->header, reader__input(command.session->reader),
				 stdout);
	while (command.dump && !ferror(stdout) && session__next(command.session))
		;
	if (!command.header_only && !command.dump)
		TRY(script__print(command.session, &command.script, &misses));
	pager__exit(&command.pager);
	for (size_t i = 0; i < misses.count; i++)
		hint("%s", misses.data[i]);
	return reader__verdict(command.session->reader);
}

const struct command cmd_script = {
	.name = "script",
	.summary = "Print the samples one by one, in time order",
	.groups =
		(const struct option_group[]){
			INPUT_GROUPS(input),
			OWN_GROUP("Output", options),
			GROUP("Filters", filter, script.filter),
			{ 0 },
		},
	.run = run,
};
