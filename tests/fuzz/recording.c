/* A recording, with its stored names and tracepoint formats, through the commands that read one. */
#include "fuzz.h"

#include "builtin.h"

static const struct {
	const struct command *command;
	const char *arguments;
} uses[] = {
	{ &cmd_report, "report --stdio --header -T" },
	{ &cmd_report, "report --stdio --group -s pid,cpu,dso,sym,srcline -g caller" },
	{ &cmd_report, "report --stdio -b" },
	{ &cmd_report, "report --stdio --wall --time 10%-90%" },
	{ &cmd_report, "report --stdio --heap peak --time 10%-90% --comms heap -s time,sym" },
	{ &cmd_report, "report --stats --tasks" },
	{ &cmd_report, "report --quality" },
	{ &cmd_report, "report -D --mmaps" },
	{ &cmd_script, "script" },
	{ &cmd_script, "script --show-task-events --show-mmap-events --show-switch-events" },
	{ &cmd_script, "script --json -F +srcline,+addr --show-heap-events" },
	{ &cmd_evlist, "evlist -v" },
	{ &cmd_buildid_list, "buildid-list" },
	{ &cmd_archive, "archive -o /dev/null" },
	{ &cmd_annotate, "annotate --stdio" },
	{ &cmd_sched, "timehist" },
	{ &cmd_sched, "timehist -S -w -M -n --state" },
	{ &cmd_sched, "latency" },
	{ &cmd_sched, "map" },
	{ &cmd_export, "export -o - --format pprof" },
	{ &cmd_export, "export -o - --format firefox" },
	{ &cmd_export, "export -o - --format callgrind" },
	{ &cmd_export, "export -o - --format trace" },
	{ &cmd_export, "export -o - --format speedscope" },
	{ &cmd_flame, "flame -o -" },
	{ &cmd_trace, "trace -S" },
	{ &cmd_trace, "trace -S --json" },
	{ &cmd_report, "report --stdio -s syscall,errno,path" },
};

_Static_assert(COUNT_OF(uses) == 28, "make-seeds makes this many sizes of each recording");

static const struct command *find_command(const struct command *command, const char *name)
{
	for (const struct command *const *sub = command->subcommands; sub && *sub; sub++)
		if (text__ends_with((*sub)->name, name))
			return *sub;
	return command;
}

/* The size chooses the command, so the mutations that leave a file's layout whole stay with it. */
int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	size_t use = size % COUNT_OF(uses);
	SCOPED(strlist) words = { 0 };

	strlist__split(&words, uses[use].arguments, " ");
	/* This machine's binaries and kernel would only slow each run down. */
	if (uses[use].command != &cmd_evlist)
		strlist__split(&words, "--symfs /dev/null --kallsyms /dev/null", " ");
	strlist__add(&words, "-i");
	strlist__add(&words, as_file(bytes, size));

	AUTO_FREE char **arguments = xmemdup(words.data, words.count * sizeof(char *),
					     (words.count + 1) * sizeof(char *));
	struct invocation invocation = { .command = find_command(uses[use].command, arguments[0]),
					 .command_line = arguments,
					 .arguments = arguments };

	error__delete(invocation.command->run(&invocation));
	return 0;
}
