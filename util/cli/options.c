#include "util/cli/options.h"

#include "util/base/file.h"

#include <getopt.h>

#define NEGATED "no"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	HELP_COLUMN = 32,
	HELP_WRAP_COLUMN = 64,
	FIRST_LONG_KEY = 256
};

struct error *option__set_bool(void *field, const char *argument)
{
	*(bool *)field = !argument;
	return NULL;
}

struct error *option__set_quiet(void *field, const char *argument)
{
	diagnostics__set_quiet(!argument);
	return NULL;
}

struct error *option__set_tristate(void *field, const char *argument)
{
	*(enum tristate *)field = argument ? NO : YES;
	return NULL;
}

struct error *option__set_text(void *field, const char *argument)
{
	*(const char **)field = argument;
	return NULL;
}

struct error *option__set_number(void *field, const char *argument)
{
	return number__parse(argument, field);
}

struct error *option__set_percent(void *field, const char *argument)
{
	return number__parse_percent(argument, field);
}

struct error *option__set_time(void *field, const char *argument)
{
	return number__parse_time(argument, field);
}

struct error *option__set_size(void *field, const char *argument)
{
	return number__parse_size(argument, field);
}

struct error *option__check_positive(u64 value)
{
	return value ? NULL : error__usage("it must be above 0");
}

struct error *option__add_numbers(void *field, const char *argument)
{
	return number__parse_list(argument, field);
}

static struct error *add_lines(struct strlist *names, const char *path)
{
	SCOPED(strbuf) lines = { 0 };
	size_t nr_before = names->count;

	if (!file__read(&lines, "%s", path))
		return error__system(errno, "cannot read %s", path);
	strlist__split(names, text__after(strbuf__str(&lines), BYTE_ORDER_MARK) ?: lines.data,
		       "\r\n");
	/* An empty list would let everything through. */
	return names->count > nr_before ? NULL : error__usage("%s has no names in it", path);
}

struct error *option__add_names(void *field, const char *argument)
{
	const char *path = text__after(argument, "file://");

	if (path)
		return add_lines(field, path);
	strlist__split(field, argument, ",");
	/* A name such as `pair<int, int>::swap` has commas of its own. */
	if (strchr(argument, ',') && strpbrk(argument, "<("))
		strlist__add(field, argument);
	return NULL;
}

struct error *option__set_pattern(void *field, const char *argument)
{
	return pattern__set(field, argument);
}

struct listed_option {
	struct option_spec spec; /* with one name, and its offset from the start of the settings */
	const struct option_group *group;
};

/* All of a command's options. No two have the same letter or name. */
struct option_list {
	struct listed_option *data;
	size_t count;
	size_t capacity;
	struct strlist names;
};

static void option_list__exit(struct option_list *list)
{
	strlist__exit(&list->names);
	vector__free(list);
}

static void option_list__add(struct option_list *list, struct listed_option option)
{
	option.spec.offset += option.group->offset;
	vector__for_each(earlier, list) {
		if (earlier->spec.letter == option.spec.letter)
			option.spec.letter = 0;
		if (!option.spec.name || !earlier->spec.name ||
		    !text__equal(earlier->spec.name, option.spec.name))
			continue;
		/* An option whose name is taken is dropped. An implied one keeps its letter. */
		if (option.spec.kind != OPTION_IMPLIED)
			return;
		option.spec.name = NULL;
	}
	if (option.spec.name || option.spec.letter)
		vector__push(list, option);
}

static void option_list__add_row(struct option_list *list, struct listed_option row)
{
	size_t next = list->names.count;

	strlist__split(&list->names, row.spec.name ?: "", " ");
	do {
		row.spec.name = row.spec.name ? list->names.data[next++] : NULL;
		option_list__add(list, row);
		row.spec.letter = 0;
	} while (next < list->names.count);
}

static void option_list__init(struct option_list *list, const struct command *command)
{
	*list = (struct option_list){ 0 };
	for (const struct option_group *group = command->groups; group && group->options; group++)
		for (const struct option_spec *spec = group->options; spec->name || spec->letter;
		     spec++)
			option_list__add_row(
				list, (struct listed_option){ .spec = *spec, .group = group });
}

static void print_option(const struct option_spec *spec, FILE *out)
{
	int width = spec->letter ? fprintf(out, "  -%c%s", spec->letter, spec->name ? ", " : "")
				 : fprintf(out, "      ");

	if (spec->name)
		width += fprintf(out, "--%s", spec->name);
	if (spec->argument)
		width += fprintf(out, spec->kind == OPTION_OPTIONAL ? "[=%s]" : " %s",
				 spec->argument);
	fprintf(out, "%*s%s\n", MAX(HELP_COLUMN - width, 2), "", spec->help);
}

static void print_implied(const struct option_list *list, FILE *out)
{
	const char *heading = "\nAccepted for perf's sake, since prof does as much anyway:";
	int column = HELP_WRAP_COLUMN;

	vector__for_each(option, list) {
		if (option->spec.kind != OPTION_IMPLIED || !option->spec.name)
			continue;
		if (column >= HELP_WRAP_COLUMN) {
			fprintf(out, "%s\n ", heading);
			heading = "";
			column = 0;
		}
		column += fprintf(out, " --%s", option->spec.name);
		if (option->spec.letter)
			column += fprintf(out, " (-%c)", option->spec.letter);
	}
	fputs(*heading ? "" : "\n", out);
}

void command__print_help(const struct command *command, FILE *out)
{
	SCOPED(option_list) list;
	const char *title = "";

	fprintf(out, "Usage: prof %s%s%s%s\n\n%s.\n", command->name,
		command->subcommands ? "" : " [options]", command->operands ? " " : "",
		command->operands ?: "", command->summary);
	if (command->subcommands)
		fputc('\n', out);
	for (const struct command *const *sub = command->subcommands; sub && *sub; sub++)
		fprintf(out, "  %-16s%s\n", (*sub)->name, (*sub)->summary);
	option_list__init(&list, command);
	vector__for_each(option, &list) {
		if (!option->spec.help || option->spec.kind == OPTION_LACKED)
			continue;
		if (!text__equal(option->group->title, title))
			fprintf(out, "\n%s:\n", title = option->group->title);
		print_option(&option->spec, out);
	}
	print_implied(&list, out);
}

/* The tables in getopt's terms. An option's key is its letter, or else comes from its index. */
struct parser {
	const struct command *command;
	struct option_list options;
	struct strbuf letters;
	VECTOR(struct option) longs;
	struct strlist negations;
};

static void parser__exit(struct parser *parser)
{
	option_list__exit(&parser->options);
	strbuf__exit(&parser->letters);
	vector__free(&parser->longs);
	strlist__exit(&parser->negations);
}

static void add_to_getopt(struct parser *parser, const struct option_spec *spec, int key)
{
	int has_argument = spec->kind == OPTION_OPTIONAL || spec->kind == OPTION_LACKED
				   ? optional_argument
			   : spec->argument ? required_argument
					    : no_argument;

	if (spec->letter)
		strbuf__printf(&parser->letters, "%c%.*s", spec->letter, has_argument, "::");
	if (spec->name)
		vector__push(&parser->longs,
			     { .name = spec->name, .has_arg = has_argument, .val = key });
	if (spec->name && spec->kind == OPTION_SWITCH) {
		const char *positive = text__after(spec->name, NEGATED "-");
		char *negation =
			positive ? xstrdup(positive) : format_new(NEGATED "-%s", spec->name);

		vector__push(&parser->negations, negation);
		vector__push(&parser->longs,
			     { .name = negation, .has_arg = no_argument, .val = key + 1 });
	}
}

static void parser__init(struct parser *parser, const struct command *command)
{
	*parser = (struct parser){ .command = command };
	option_list__init(&parser->options, command);
	strbuf__puts(&parser->letters, command->runs_command ? "+:h" : ":h");
	vector__push(&parser->longs, { .name = "help", .has_arg = no_argument, .val = 'h' });
	vector__for_each(option, &parser->options)
		add_to_getopt(parser, &option->spec,
			      FIRST_LONG_KEY + 2 * (int)vector__index(&parser->options, option));
	vector__push(&parser->longs, { 0 });
}

static const struct option_spec *option_for(const struct parser *parser, int key)
{
	if (key >= FIRST_LONG_KEY)
		return &parser->options.data[(key - FIRST_LONG_KEY) / 2].spec;
	vector__for_each(option, &parser->options)
		if (key && option->spec.letter == key)
			return &option->spec;
	return NULL;
}

static char *spelling(const struct option_spec *spec, int key)
{
	return key < FIRST_LONG_KEY ? format_new("-%c", key) : format_new("--%s", spec->name);
}

static struct error *refuse(const struct parser *parser, int problem, const char *word)
{
	const struct option_spec *spec = option_for(parser, optopt);
	AUTO_FREE char *typed = spec	 ? spelling(spec, optopt)
				: optopt ? format_new("-%c", optopt)
					 : xstrndup(word, strcspn(word, "="));
	SCOPED(strlist) names = { 0 };

	if (problem == ':')
		return error__usage("%s needs a value: %s", typed, spec->argument);
	if (spec)
		return error__usage("%s takes no value", typed);
	vector__for_each(option, &parser->longs)
		if (option->name && !optopt &&
		    (option->val == 'h' || option_for(parser, option->val)->kind != OPTION_LACKED))
			vector__push(&names, format_new("--%s", option->name));
	return text__suggest(
		error__remedy(error__usage("%s has no option %s", parser->command->name, typed),
			      "`prof %s -h` lists its options.", parser->command->name),
		typed, &names);
}

/* Tools pass '-F 99' as one word. A separator is the only value that a space may start. */
static const char *attached_value(const struct option_spec *spec, int key, const char *last_word)
{
	if (!optarg || optarg == last_word || key >= FIRST_LONG_KEY ||
	    text__ends_with(spec->name ?: "", "separator"))
		return optarg;
	return optarg + strspn(optarg, " \t");
}

static struct error *apply(const struct parser *parser, int key, char **arguments, void *settings)
{
	const struct option_spec *spec = option_for(parser, key);
	AUTO_FREE char *typed = spelling(spec, key);
	const char *argument = key >= FIRST_LONG_KEY && key % 2
				       ? NEGATED
				       : attached_value(spec, key, arguments[optind - 1]);

	if (spec->kind == OPTION_IMPLIED)
		return NULL;
	if (spec->kind == OPTION_LACKED)
		return error__remedy(error__usage("prof %s does not have perf's option %s",
						  parser->command->name, typed),
				     "%s", spec->help);
	/* As in perf, an optional argument may be the next word, unless that may be an operand. */
	if (spec->kind == OPTION_OPTIONAL && !argument && !parser->command->operands &&
	    arguments[optind] && arguments[optind][0] != '-')
		argument = arguments[optind++];
	return error__prefix(spec->set((u8 *)settings + spec->offset, argument), "%s", typed);
}

struct error *invocation__parse(struct invocation *invocation, void *settings)
{
	const struct command *command = invocation->command;
	char **arguments = invocation->arguments;
	int count = countargv(arguments);
	SCOPED(parser) parser;

	parser__init(&parser, command);
	optind = 0;
	for (int key; (key = getopt_long(count, arguments, strbuf__str(&parser.letters),
					 parser.longs.data, NULL)) != -1;) {
		if (key == 'h') {
			command__print_help(command, stdout);
			exit(EXIT_SUCCESS);
		}
		TRY(key == '?' || key == ':' ? refuse(&parser, key, arguments[optind - 1])
					     : apply(&parser, key, arguments, settings));
	}
	invocation->arguments += optind;
	if (invocation->arguments[0] && !command->operands)
		return error__remedy(error__usage("%s takes no operand, but got '%s'",
						  command->name, invocation->arguments[0]),
				     "A recording is named with -i.");
	return NULL;
}
