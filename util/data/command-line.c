#include "util/data/command-line.h"

#include <regex.h>

enum {
	MAX_COMM_LENGTH = 15
};

/* The patterns here are extended regular expressions, and must match a whole word. */

/* Programs that only run another one. */
#define WRAPPERS \
	"env|sudo|doas|setpriv|nice|ionice|chrt|taskset|numactl|setarch|setsid|nohup|stdbuf|time|timeout"
/* A file's name that cannot be an option, an assignment, a URL or a piece of code. */
#define PLAIN_NAME "[^-[:punct:][:space:]]([^[:punct:][:space:]]|[-_.+])*|_[[:alnum:]_.]*"

struct interpreter {
	const char *name;
	const char *options;		/* that are one word, and leave the script to follow */
	const char *options_with_value; /* that take the next word, and do so too */
	const char *scriptless;		/* exceptions to `options`: with these there is no script */
};

static const struct interpreter interpreters[] = {
	{
		.name = "(python|pypy)[0-9.]*[dt]?",
		.options = "-[bBdEiIOPqsSuvx]+|-[WX].+",
		.options_with_value = "-[WX]",
	},
	{
		.name = "node|nodejs",
		.options =
			"--[-_a-z0-9]+=.*|--(no|perf|trace|expose)[-_].*|--(inspect|jitless|enable-source-maps|interpreted-frames-native-stack)",
		.options_with_value = "-r|--require|--import",
		.scriptless = "--(eval|print|run)=.*",
	},
	{
		.name = "java",
		.options =
			"-[DX].+|-(javaagent|agentlib|agentpath|verbose):.*|--[-a-z]+=.*|-(jar|server|ea|da|-enable-preview)",
		.options_with_value = "-cp|-classpath|--class-path|--add-(opens|exports|modules)",
		.scriptless = "--module=.*",
	},
	{ .name = "(ba|da|a|k|z)?sh", .options = "-[efuvx]+" },
	{ .name = "ruby[0-9.]*",
	  .options = "-w|-[Ir].+|--[a-z]*jit",
	  .options_with_value = "-[Ir]" },
	{ .name = "perl[0-9.]*", .options = "-[wWT]+|-[IM].+", .options_with_value = "-I" },
	{ .name = "php[0-9.]*", .options = "-[fn]|-d.+", .options_with_value = "-[cd]" },
	{ .name = "lua(jit)?[-0-9.]*", .options = "-[jO].+" },
	{ .name = "dotnet|mono|julia|Rscript" },
};

static bool matches(const char *word, const char *pattern)
{
	AUTO_FREE char *whole = pattern ? format_new("^(%s)$", pattern) : NULL;
	regex_t compiled;

	if (!whole || regcomp(&compiled, whole, REG_EXTENDED | REG_NOSUB) != 0)
		return false;

	bool is_match = regexec(&compiled, word, 0, NULL, 0) == 0;

	regfree(&compiled);
	return is_match;
}

static bool names_a_task(const char *word, const struct interner *comms)
{
	const char *name = lbasename(word);
	bool is_assignment = word[strcspn(word, "=/")] == '=';

	/* A task's name is cut short, so what goes beyond that must look like a file's name. */
	return word[0] != '-' && !is_assignment && !strstr(word, "://") &&
	       interner__find(comms, name, strnlen(name, MAX_COMM_LENGTH)) != NO_ID &&
	       (strlen(name) <= MAX_COMM_LENGTH || matches(name, PLAIN_NAME));
}

/* The position of the first program after `position`, or the count of words. */
static size_t next_program(const struct strlist *words, size_t position,
			   const struct interner *comms)
{
	while (++position < words->count)
		if (names_a_task(words->data[position], comms))
			return position;
	return words->count;
}

static const struct interpreter *find_interpreter(const char *name)
{
	array__for_each(interpreter, interpreters)
		if (matches(name, interpreter->name))
			return interpreter;
	return NULL;
}

/* The name of the script that the program at `position` runs, or NULL. */
static const char *find_script(const struct strlist *words, size_t position)
{
	const struct interpreter *interpreter = find_interpreter(lbasename(words->data[position]));

	while (interpreter && ++position < words->count) {
		const char *word = words->data[position];

		if (word[0] != '-')
			return !strpbrk(word, "=:@") && matches(lbasename(word), PLAIN_NAME)
				       ? lbasename(word)
				       : NULL;
		if (matches(word, interpreter->options_with_value))
			position++;
		else if (!matches(word, interpreter->options) ||
			 matches(word, interpreter->scriptless))
			break;
	}
	return NULL;
}

void command_line__add_names(const struct strlist *words, const struct interner *comms,
			     struct strlist *names)
{
	size_t program = next_program(words, 0, comms);

	if (program == words->count)
		return;
	while (matches(lbasename(words->data[program]), WRAPPERS)) {
		size_t wrapped = next_program(words, program, comms);

		if (wrapped == words->count)
			break;
		program = wrapped;
	}

	const char *script = find_script(words, program);

	strlist__add(names, lbasename(words->data[program]));
	if (script)
		strlist__add(names, script);
}

void command_line__add_command(const struct strlist *words, const struct interner *comms,
			       struct strlist *command)
{
	size_t start = MIN(next_program(words, 0, comms), strlist__position(words, "--") + 1);

	for (size_t i = start; i < words->count; i++)
		strlist__add(command, words->data[i]);
}
