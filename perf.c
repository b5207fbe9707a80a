/* The dispatcher: finds the command, runs it, and reports its error. */
#include "builtin.h"

#include "util/cli/manual.h"

static struct error *run_help(struct invocation *invocation);
static struct error *run_version(struct invocation *invocation);

static const struct command cmd_help = { "help", "Show a command's manual", "[command]",
					 .run = run_help };
static const struct command cmd_version = { "version", "Print the version", .run = run_version };

static const struct command *const commands[] = {
	&cmd_record, &cmd_report, &cmd_top,    &cmd_annotate, &cmd_stat,    &cmd_sched,
	&cmd_script, &cmd_flame,  &cmd_export, &cmd_diff,     &cmd_archive, &cmd_buildid_list,
	&cmd_list,   &cmd_evlist, &cmd_doctor, &cmd_help,     &cmd_version, NULL,
};

static const struct command prof = {
	.name = "COMMAND",
	.summary =
		"prof is a profiler for Linux that speaks perf's language. `prof help COMMAND` tells more",
	.operands = "[options]",
	.subcommands = commands,
};

/* What perf's other commands come closest to. */
static const struct {
	const char *name, *instead;
} lacked[] = {
	{ "inject", "prof reads jitdump files and stores build ids with no extra step." },
	{ "buildid-cache",
	  "prof keeps no cache: names are stored in each recording, and `prof archive` stores more." },
	{ "data", "`prof export` converts recordings." },
	{ "timechart", "`prof export --format trace` makes a timeline." },
	{ "trace", "`prof record -e 'syscalls:*'` and `prof script` show system calls." },
	{ "probe", "Add the probe with perf; prof then records it like any tracepoint." },
	{ "mem", "`prof record -d` stores data addresses, and `prof script -F +addr` shows them." },
	{ "c2c", "Use perf: prof has no views of cache lines." },
	{ "lock", "`prof record --off-cpu` shows where threads wait." },
	{ "kmem", "Use `prof record -g -e 'kmem:*'`." },
	{ "kvm", "Use perf, or run prof in the guest." },
	{ "ftrace", "Use perf or trace-cmd." },
	{ "bench", "Use perf's. `prof stat -r N` times a command." },
	{ "config", "prof reads no settings file: give options, or make an alias." },
	{ "sched script", "Use `prof script`." },
	{ "sched replay", "Use perf's: it reads prof's recordings." },
};

static const char *last_word(const char *name)
{
	return strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
}

static struct error *find_command(const struct command *parent, const char *name,
				  const struct command **found)
{
	AUTO_FREE char *whole =
		parent == &prof ? xstrdup(name) : format_new("%s %s", parent->name, name);
	SCOPED(strlist) names = { 0 };

	for (const struct command *const *command = parent->subcommands; *command; command++) {
		*found = *command;
		if (text__equal(last_word((*command)->name), name))
			return NULL;
		strlist__add(&names, last_word((*command)->name));
	}
	array__for_each(command, lacked)
		if (text__equal(command->name, whole))
			return error__remedy(
				error__usage("prof does not have perf's command '%s'", whole), "%s",
				command->instead);
	return text__suggest(error__remedy(error__usage("there is no command '%s'", name),
					   "`prof %s` lists them.",
					   parent == &prof ? "help" : parent->name),
			     name, &names);
}

static struct error *run_help(struct invocation *invocation)
{
	const struct command *command = &prof;

	TRY(invocation__parse(invocation, NULL));

	const char *topic = invocation->arguments[0];

	if (topic)
		manual__show(topic);
	for (char **word = invocation->arguments; *word && command->subcommands; word++)
		TRY(find_command(command, *word, &command));
	command__print_help(command, stdout);
	return NULL;
}

static struct error *run_version(struct invocation *invocation)
{
	TRY(invocation__parse(invocation, NULL));
	puts("prof version " PROF_VERSION);
	return NULL;
}

/* perf takes `sched -i FILE latency` as well as `sched latency -i FILE`. */
static const char *bring_subcommand_forward(struct invocation *invocation)
{
	char **first = invocation->arguments;

	for (char **word = first; *word; word++) {
		const struct command *found;
		AUTO(error) *unknown = find_command(invocation->command, *word, &found);
		char *name = *word;

		if (!unknown) {
			memmove(first + 1, first, (size_t)(word - first) * sizeof(*first));
			return *first = name;
		}
	}
	return NULL;
}

static struct error *dispatch(struct invocation *invocation)
{
	while (invocation->command->subcommands) {
		const char *word = *++invocation->arguments;

		if (!word || text__equal(word, "-h") || text__equal(word, "--help")) {
			command__print_help(invocation->command, stdout);
			return NULL;
		}
		if (text__equal(word, "--no-pager")) {
			setenv("PERF_PAGER", "", true);
			continue;
		}
		if (text__equal(word, "--version") || text__equal(word, "-v"))
			word = "version";
		if (word[0] == '-' && invocation->command != &prof)
			word = bring_subcommand_forward(invocation) ?: word;
		TRY(find_command(invocation->command, word, &invocation->command));
	}
	TRY(invocation->command->run(invocation));
	return fflush(stdout) != 0 || ferror(stdout)
		       ? error__system(errno, "cannot write the output")
		       : NULL;
}

/* Messages quote names from recordings and programs, so each line is made printable. */
static void print_lines(const char *prefix, char *text)
{
	for (; text; prefix = "") {
		AUTO_FREE char *line = text__printable(strsep(&text, "\n"));

		fprintf(stderr, "%s%s\n", prefix, line);
	}
}

int main(int argc, char **argv)
{
	/* Parsing reorders the arguments, and a recording keeps them as they were typed. */
	AUTO_FREE char **command_line =
		xmemdup(argv, (size_t)argc * sizeof(*argv), ((size_t)argc + 1) * sizeof(*argv));
	struct invocation invocation = { &prof, command_line, argv, EXIT_SUCCESS };

	xmalloc_set_program_name("prof");

	AUTO(error) *error = dispatch(&invocation);

	if (!error)
		return invocation.exit_status;
	fflush(stdout);
	print_lines("prof: error: ", error->message);
	print_lines("  ", error->remedy);
	return error->exit_status;
}
