/* The dispatcher: finds the command, runs it, and reports its error. */
#include "builtin.h"

#include "util/base/choice.h"
#include "util/cli/manual.h"

#include <fcntl.h>

static struct error *run_help(struct invocation *invocation);
static struct error *run_version(struct invocation *invocation);

static const struct command cmd_help = { .name = "help",
					 .summary = "Show a command's manual",
					 .operands = "[command]",
					 .run = run_help };
static const struct command cmd_version = { .name = "version",
					    .summary = "Print the version",
					    .run = run_version };

static const struct command *const commands[] = {
	&cmd_record,  &cmd_report,	 &cmd_top,   &cmd_annotate, &cmd_stat,
	&cmd_sched,   &cmd_lock,	 &cmd_trace, &cmd_latency,  &cmd_mem,
	&cmd_probe,   &cmd_script,	 &cmd_flame, &cmd_export,   &cmd_diff,
	&cmd_archive, &cmd_buildid_list, &cmd_list,  &cmd_evlist,   &cmd_doctor,
	&cmd_help,    &cmd_version,	 NULL,
};

static const struct command prof = {
	.name = "COMMAND",
	.summary =
		"prof is a profiler for Linux that speaks perf's language. `prof help COMMAND` tells more",
	.operands = "[options]",
	.subcommands = commands,
};

/* What perf's other commands, and its options before a command, come closest to. */
static const struct lacked_words lacked[] = {
	{ "inject", "prof reads jitdump files and stores build ids with no extra step." },
	{ "buildid-cache, --buildid-dir",
	  "prof keeps no cache: names are stored in each recording, and `prof archive` stores more." },
	{ "data", "`prof export` converts recordings." },
	{ "timechart", "`prof export --format trace` makes a timeline." },
	{ "c2c", "Use perf: prof has no views of cache lines." },
	{ "lock info, lock script", "Use `prof lock report`, or `prof script`." },
	{ "kmem", "Use `prof record -g -e 'kmem:*'`." },
	{ "kwork", "Use `prof record -a -e 'irq:*,workqueue:*'` and `prof script`." },
	{ "kvm", "Use perf, or run prof in the guest." },
	{ "ftrace", "Use perf or trace-cmd." },
	{ "bench", "Use perf's. `prof stat -r N` times a command." },
	{ "iostat",
	  "Count the uncore's events with `prof stat -a -e`; `prof list pmu` shows them." },
	{ "kallsyms", "Look the name up in /proc/kallsyms." },
	{ "daemon", "Run `prof record --switch-output` or `--overwrite` as a service." },
	{ "check, test", "`prof doctor` tells what works on this machine." },
	{ "config", "prof reads no settings file: give options, or make an alias." },
	{ "sched replay", "Use perf's: it reads prof's recordings." },
	{ "sched stats", "Use `prof sched timehist -s`, or read /proc/schedstat." },
	{ "stat record, stat report", "Keep the counts with `prof stat -j -o FILE`." },
	{ "script record, script report, script flamegraph, script gecko",
	  "prof runs no scripts. Use `prof flame` or `prof export --format firefox`, or pipe `prof script --json` into your program." },
	{ "version --build-options",
	  "Every build has all features. `prof doctor` tells what works here." },
	{ "--debug, --debug-file", "Give the command -v." },
	{ "--debugfs-dir", "prof finds tracefs itself, even where it is not mounted." },
	{ "--exec-path, --html-path",
	  "prof is one program. `prof help COMMAND` shows its manual." },
	{ "--list-cmds, --list-opts", "Use `prof help` and `prof COMMAND -h`." },
	{ "-p, --paginate", "Text for a terminal is paged anyway." },
	{ 0 },
};

/* An error if perf takes this word after the command and prof does not. */
static struct error *refuse_if_lacked(const struct command *parent, const char *word)
{
	AUTO_FREE char *whole = parent == &prof ? xstrndup(word, strcspn(word, "="))
						: format_new("%s %s", parent->name, word);

	const char *instead = lacked_words__advice(lacked, ",", whole);

	if (!instead)
		return NULL;
	return error__remedy(error__usage("prof does not have perf's %s '%s'",
					  *whole == '-' ? "option" : "command", whole),
			     "%s", instead);
}

static const char *last_word(const char *name)
{
	return strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
}

static struct error *find_command(const struct command *parent, const char *name,
				  const struct command **found)
{
	SCOPED(strlist) names = { 0 };

	/* perf has it under both names. */
	if (parent == &cmd_sched && text__equal(name, cmd_script.name))
		parent = &prof;
	for (const struct command *const *command = parent->subcommands; *command; command++) {
		*found = *command;
		if (text__equal(last_word((*command)->name), name))
			return NULL;
		strlist__add(&names, last_word((*command)->name));
	}
	TRY(refuse_if_lacked(parent, name));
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

/* As `trace` does, unless it is `trace record`. */
static bool runs_itself(const struct invocation *invocation)
{
	const char *word = invocation->arguments[1] ?: "";

	for (const struct command *const *sub = invocation->command->subcommands; *sub; sub++)
		if (text__equal(last_word((*sub)->name), word))
			return false;
	return invocation->command->run;
}

static struct error *dispatch(struct invocation *invocation)
{
	while (invocation->command->subcommands && !runs_itself(invocation)) {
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
	if (invocation->arguments[1])
		TRY(refuse_if_lacked(invocation->command, invocation->arguments[1]));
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

/*
 * A file that got one of these numbers would get what is meant for the standard stream. Each
 * stand-in fails as a closed descriptor does, and is closed again in the workload.
 */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	/* Parsing reorders the arguments, and a recording keeps them as they were typed. */
	AUTO_FREE char **command_line =
		xmemdup(argv, (size_t)argc * sizeof(*argv), ((size_t)argc + 1) * sizeof(*argv));
	struct invocation invocation = { .command = &prof,
					 .command_line = command_line,
					 .arguments = argv,
					 .exit_status = EXIT_SUCCESS };

	xmalloc_set_program_name("prof");
	reserve_standard_descriptors();

	AUTO(error) *error = dispatch(&invocation);

	if (!error)
		return invocation.exit_status;
	fflush(stdout);
	print_lines("prof: error: ", error->message);
	print_lines("  ", error->remedy);
	return error->exit_status;
}
