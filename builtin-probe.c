#include "builtin.h"

#include "util/probe/function.h"
#include "util/probe/lasting.h"
#include "util/probe/resolve.h"

#include <fnmatch.h>

struct probe_command {
	const char *file;
	u64 pid;
	struct strlist additions, deletions;
	const char *listed, *functions, *function_filter;
	struct lasting_options adding;

	struct tracefs tracefs;
	struct probe_scope *scope;
};

/* A definition may hold commas. */
static struct error *add_text(void *field, const char *argument)
{
	strlist__add(field, argument);
	return NULL;
}

static struct error *set_pattern(void *field, const char *argument)
{
	*(const char **)field = argument ?: "";
	return NULL;
}

#define SETTINGS struct probe_command

static const struct option_spec options[] = {
	VALUE('x', "exec", "FILE", file, "the program or library; without it, the kernel"),
	VALUE(0, "target-ns", "PID", pid, "find the file in this process's container"),
	CUSTOM('a', "add", "PROBE", additions, add_text, "add [[GROUP:]EVENT=]POINT [ARGUMENT...]"),
	CUSTOM('d', "del", "EVENT", deletions, add_text, "remove [GROUP:]EVENT, with wildcards"),
	OPTIONAL('l', "list", "EVENT", listed, set_pattern, "list the probes that have been added"),
	OPTIONAL('F', "funcs", "PATTERN", functions, set_pattern,
		 "list the functions that can be probed"),
	VALUE(0, "filter", "PATTERN", function_filter, "for -F: wildcards, with !, & and |"),
	SWITCH('f', "force", adding.renames, "number an event whose name is taken"),
	SWITCH('n', "dry-run", adding.is_dry_run, "only say what would be added or removed"),
	QUIET("do not say what was done"),
	IMPLIED('v', "verbose demangle no-inlines"),
	LACKED('L', "line", "`prof annotate` shows the source; probe a line as FILE.c:LINE."),
	LACKED('V', "vars externs range",
	       "Fetch arguments by number or register, as in size=$arg1."),
	LACKED('D', "definition bootconfig", "Add the probe, and read uprobe_events in tracefs."),
	LACKED('k', "vmlinux source", "Kernel functions are found by name, in /proc/kallsyms."),
	LACKED('m', "module", "A loaded module's functions are found by name alone."),
	LACKED(0, "cache max-probes symfs demangle-kernel", "Leave it out: prof needs none."),
	{ 0 },
};

static void probe_command__exit(struct probe_command *command)
{
	strlist__exit(&command->additions);
	strlist__exit(&command->deletions);
	probe_scope__delete(command->scope);
	tracefs__exit(&command->tracefs);
}

/* `filter` has alternatives between "|", each with conditions between "&". */
static bool passes(const char *filter, const char *name)
{
	AUTO_FREE char *copy = xstrdup(filter);

	for (char *rest = copy, *alternative; (alternative = strsep(&rest, "|"));) {
		SCOPED(strlist) conditions = { 0 };
		bool holds = true;

		strlist__split(&conditions, alternative, "&");
		vector__for_each(condition, &conditions)
			holds &= (fnmatch(*condition + (**condition == '!'), name, 0) == 0) !=
				 (**condition == '!');
		if (holds)
			return true;
	}
	return false;
}

static struct error *list_functions(const struct probe_command *command, const char *filter)
{
	AUTO_VECTOR probe_files files = { 0 };
	SCOPED(strlist) names = { 0 };
	SCOPED(pager) pager = { 0 };

	if (command->file)
		TRY(probe_scope__files(command->scope, command->file, &files));
	else
		kernel__list_functions(&names);
	vector__for_each(file, &files)
		probe_file__list_functions(*file, &names);
	if (!names.count)
		return error__remedy(
			error__new("%s names no functions", command->file ?: "/proc/kallsyms"),
			"A stripped program needs its debug package.");
	strlist__sort(&names);
	pager__start(&pager);
	vector__for_each(name, &names)
		if ((name == names.data || !text__equal(*name, name[-1])) && passes(filter, *name))
			puts(*name);
	return NULL;
}

/* An event's places follow one another. */
static bool is_first_place(const struct installed_probes *probes,
			   const struct installed_probe *probe)
{
	return probe == probes->data || !text__equal(probe->name, probe[-1].name);
}

static struct error *print_probes(struct probe_command *command, const char *patterns, FILE *out)
{
	SCOPED(installed_probes) probes = { 0 };

	TRY(installed_probes__read(&probes, &command->tracefs));
	vector__for_each(probe, &probes) {
		SCOPED(strbuf) place = { 0 };

		if (!is_first_place(&probes, probe) || installed_probe__is_temporary(probe) ||
		    !installed_probe__matches(probe, patterns))
			continue;
		installed_probe__describe(probe, command->scope, &place);
		fprintf(out, "  %-20s (on %s)\n", probe->name, strbuf__str(&place));
	}
	return NULL;
}

static struct error *remove_probes(struct probe_command *command, const char *patterns)
{
	SCOPED(installed_probes) probes = { 0 };
	struct error *failure = NULL;
	bool has_matched = false;

	TRY(installed_probes__read(&probes, &command->tracefs));
	vector__for_each(probe, &probes) {
		if (!is_first_place(&probes, probe) || installed_probe__is_temporary(probe) ||
		    !installed_probe__matches(probe, patterns))
			continue;

		struct error *error = command->adding.is_dry_run
					      ? NULL
					      : installed_probe__remove(probe, &command->tracefs);

		if (!error && !diagnostics__are_quiet())
			fprintf(stderr, "%s event: %s\n",
				command->adding.is_dry_run ? "Would remove" : "Removed",
				probe->name);
		failure = error__first(failure, error);
		has_matched = true;
	}
	if (!command->adding.is_dry_run)
		temporary_probes__remove_abandoned(&command->tracefs);
	/* Scripts clear their probes before they add them, whether there are any or not. */
	if (has_matched || command->additions.count || strpbrk(patterns, "*?["))
		return failure;
	return error__remedy(error__new("there is no probe '%s'", patterns),
			     "`prof probe -l` lists them.");
}

static struct error *add_probe(struct probe_command *command, const char *text,
			       struct strlist *added)
{
	SCOPED(probe_point) point = { 0 };

	TRY(probe_point__parse_definition(&point, text, command->file));
	return lasting_probes__add(&command->tracefs, &point, command->scope, &command->adding,
				   added);
}

static void take_back(struct probe_command *command, const struct strlist *added)
{
	SCOPED(installed_probes) probes = { 0 };

	error__delete(installed_probes__read(&probes, &command->tracefs));
	vector__for_each(probe, &probes)
		if (strlist__contains(added, probe->name))
			error__delete(installed_probe__remove(probe, &command->tracefs));
}

/* All or none. */
static struct error *add_probes(struct probe_command *command)
{
	SCOPED(strlist) added = { 0 };

	vector__for_each(text, &command->additions) {
		struct error *error = add_probe(command, *text, &added);

		if (error) {
			take_back(command, &added);
			return error__prefix(error, "%s", *text);
		}
	}
	if (!added.count || diagnostics__are_quiet())
		return NULL;
	fprintf(stderr, "%s new event%s:\n", command->adding.is_dry_run ? "Would add" : "Added",
		text__plural(added.count));
	vector__for_each(name, &added)
		if (command->adding.is_dry_run)
			fprintf(stderr, "  %s\n", *name);
		else
			TRY(print_probes(command, *name, stderr));
	if (!command->adding.is_dry_run)
		fprintf(stderr,
			"\nUse it as in `prof record -e %s -a`. It stays until `prof probe -d %s`.\n",
			*vector__last(&added), *vector__last(&added));
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(probe_command) command = { 0 };
	SCOPED(strbuf) operands = { 0 };

	TRY(invocation__parse(invocation, &command));
	for (char **operand = invocation->arguments; *operand; operand++)
		strbuf__join(&operands, " ", *operand);

	const char *operand = operands.count ? strbuf__str(&operands) : NULL;
	int pid = (int)command.pid;

	if (!!command.listed + !!command.functions +
		    (command.additions.count || command.deletions.count) >
	    1)
		return error__usage(
			"-l, -F, and --add or --del do different things: give only one");
	command.scope = probe_scope__new(NULL, &(int_vector){ .data = &pid, .count = !!pid });
	if (command.listed)
		return print_probes(&command, *command.listed ? command.listed : operand ?: "*", stdout);
	if (command.functions)
		return list_functions(&command, *command.functions ? command.functions : operand ?: command.function_filter ?: "!_*");
	if (operand)
		strlist__add(&command.additions, operand);
	if (!command.additions.count && !command.deletions.count)
		return error__remedy(
			error__usage("give a probe to add, or --del, -l or -F"),
			"For one run no probe need be added: `prof stat -e uprobe:FUNCTION COMMAND`.");
	vector__for_each(patterns, &command.deletions)
		TRY(remove_probes(&command, *patterns));
	return add_probes(&command);
}

const struct command cmd_probe = {
	.name = "probe",
	.summary = "Add, list and remove probes that last",
	.operands = "[probe [argument...]]",
	.groups = (const struct option_group[]){ OWN_GROUP("Options", options), { 0 } },
	.run = run,
};
