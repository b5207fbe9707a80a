#include "builtin.h"

#include "util/base/choice.h"
#include "util/cli/exporting.h"

#define FORMATS "pprof, firefox, speedscope, folded, callgrind or trace"

struct export_command {
	struct exporting common;
	const char *format;
};

#define SETTINGS struct export_command

static const struct option_spec options[] = {
	VALUE(0, "format", "FORMAT", format, FORMATS),
	VALUE('o', "output", "FILE", common.path, "the file to write; - for standard output"),
	VALUE('e', "event", "NAME", common.event, "the event, for formats that hold only one"),
	SWITCH(0, "keep-arguments", common.keeps_arguments,
	       "include the command's arguments, which may hold secrets"),
	{ 0 },
};

static void export_command__exit(struct export_command *command)
{
	exporting__exit(&command->common);
}

static struct error *run(struct invocation *invocation)
{
	static const struct export_format *const formats[] = {
		&format_pprof,	&format_firefox,   &format_speedscope,
		&format_folded, &format_callgrind, &format_trace,
	};
	SCOPED(export_command) command = { 0 };
	SCOPED(strbuf) names = { 0 };
	size_t choice;

	TRY(invocation__parse(invocation, &command));
	if (!command.format)
		return error__usage("export needs --format: " FORMATS);
	array__for_each(format, formats)
		strbuf__join(&names, " ", (*format)->name);
	TRY(choice__find("format", strbuf__str(&names), command.format, &choice));
	return exporting__run(&command.common, formats[choice]);
}

const struct command cmd_export = {
	.name = "export",
	.summary = "Convert a recording for another tool",
	.groups = (const struct option_group[]){ OWN_GROUP("Output", options),
						 EXPORTING_GROUPS(common),
						 { 0 } },
	.run = run,
};
