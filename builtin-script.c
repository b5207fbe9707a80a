#include "builtin.h"

#include "util/cli/reading.h"
#include "util/ui/describe.h"
#include "util/ui/script.h"

struct script_command {
	struct session_options input;
	struct script_options script;
	bool header, header_only;
	struct session *session;
	struct pager pager;
};

static struct error *set_fields(void *field, const char *argument)
{
	return script_fields__parse(field, argument);
}

#define SETTINGS struct script_command

static const struct option_spec options[] = {
	CUSTOM('F', "fields", "FIELDS", script.fields, set_fields,
	       "comm,tid,time,ip,sym...; or +pid,-period"),
	SWITCH(0, "ns", script.nanoseconds, "times to the nanosecond"),
	SWITCH('j', "json", script.json, "print a JSON object per line"),
	SWITCH('G', "hide-call-graph", script.hides_stacks, "print each sample's own frame alone"),
	VALUE(0, "max-stack", "N", script.max_frames, "print at most N frames of each stack"),
	SWITCH(0, "inline", script.inlines, "print inlined functions as frames (the default)"),
	SWITCH(0, "show-task-events", script.tasks, "print forks, execs, renames and exits"),
	SWITCH(0, "show-mmap-events", script.maps, "print maps"),
	SWITCH(0, "show-switch-events", script.switches, "print context switches"),
	SWITCH(0, "show-lost-events", script.losses, "print losses"),
	SWITCH(0, "header", header, "describe the recording first"),
	SWITCH(0, "header-only", header_only, "only describe the recording"),
	LACKED('s', "script", "Pipe --json into your program."),
	LACKED('g', "gen-script", "Pipe --json into your program."),
	LACKED('l', "list", "`prof flame` and `prof export` do what perf's usual scripts do."),
	LACKED('D', "dump-raw-trace", "Use `prof report -D`."),
	LACKED(0, "itrace", "prof does not decode hardware traces."),
	LACKED(0, "reltime", "Use --json, and subtract the first time."),
	LACKED(0, "deltatime", "Use --json, and subtract the previous time."),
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
	SCOPED(script_command)
	command = { .input = { .reader.in_order = true, .names_each_batch = true },
		    .script.inlines = true };

	TRY(invocation__parse(invocation, &command));
	TRY(input__open_session(&command.input, &command.script.filter, &command.session));
	pager__start(&command.pager);
	if (command.header || command.header_only)
		describe__header(command.session->header, reader__input(command.session->reader),
				 stdout);
	if (!command.header_only)
		TRY(script__print(command.session, &command.script));
	pager__exit(&command.pager);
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
