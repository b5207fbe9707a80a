/*
 * Command-line options, declared as tables. An option's row names a member of a struct, and the
 * member's type says how its argument is read. The same tables give -h and the shell completions.
 */
#pragma once

#include "util/hist/filter.h"
#include "util/ui/terminal.h"

/* `argument` is NULL if the option takes none, or was given without its optional one. */
typedef struct error *option_setter(void *field, const char *argument);

enum option_kind {
	OPTION_PLAIN,
	OPTION_SWITCH,	 /* takes no argument, and has a --no- form */
	OPTION_OPTIONAL, /* its argument may be left out */
	OPTION_IMPLIED,	 /* perf's way to ask for what prof does anyway */
	OPTION_LACKED,	 /* perf has it and prof does not: `help` says what to do instead */
};

struct option_spec {
	char letter; /* 0 if it has none */
	const char *name;
	const char *argument; /* what help calls it; NULL if it takes none */
	const char *help;     /* NULL hides it */
	option_setter *set;
	size_t offset;
	enum option_kind kind;
};

option_setter option__set_bool, option__set_tristate, option__set_text, option__set_number,
	option__set_percent, option__add_numbers, option__add_names, option__set_pattern,
	option__set_time, option__set_size, option__set_quiet;

MUST_CHECK struct error *option__check_positive(u64 value);

/* clang-format off */
#define OPTION_SETTER_(field) _Generic((field),		\
	bool: option__set_bool,				\
	enum tristate: option__set_tristate,		\
	const char *: option__set_text,			\
	u64: option__set_number,			\
	double: option__set_percent,			\
	int_vector: option__add_numbers,		\
	struct strlist: option__add_names,		\
	struct pattern: option__set_pattern)

/* A table's rows are for the struct that SETTINGS names at that point in the file. */
#define OPTION_FIELD_(member) (((SETTINGS *)0)->member)
#define OPTION_ROW_(kind_, letter_, name_, argument_, help_, setter, offset_)			\
	{ .kind = (kind_), .letter = (letter_), .name = (name_), .argument = (argument_),	\
	  .help = (help_), .set = (setter), .offset = (offset_) }
#define SWITCH(letter, name, member, help) \
	OPTION_ROW_(OPTION_SWITCH, letter, name, NULL, help, OPTION_SETTER_(OPTION_FIELD_(member)), offsetof(SETTINGS, member))
#define VALUE(letter, name, argument, member, help) \
	CUSTOM(letter, name, argument, member, OPTION_SETTER_(OPTION_FIELD_(member)), help)
#define CUSTOM(letter, name, argument, member, setter, help) \
	OPTION_ROW_(OPTION_PLAIN, letter, name, argument, help, setter, offsetof(SETTINGS, member))
/* Its setter gets the whole struct. */
#define WHOLE(letter, name, argument, setter, help) OPTION_ROW_(OPTION_PLAIN, letter, name, argument, help, setter, 0)
#define OPTIONAL(letter, name, argument, member, setter, help) \
	OPTION_ROW_(OPTION_OPTIONAL, letter, name, argument, help, setter, offsetof(SETTINGS, member))
#define QUIET(help) OPTION_ROW_(OPTION_SWITCH, 'q', "quiet", NULL, help, option__set_quiet, 0)
/* In these two, `name` may be several, with spaces between. The letter goes with the first. */
#define IMPLIED(letter, name) OPTION_ROW_(OPTION_IMPLIED, letter, name, NULL, NULL, NULL, 0)
#define LACKED(letter, name, instead) OPTION_ROW_(OPTION_LACKED, letter, name, NULL, instead, NULL, 0)
/* clang-format on */

/* Options that belong together, ended by a zeroed row. */
struct option_group {
	const char *title;
	const struct option_spec *options;
	size_t offset; /* of their struct within the command's settings */
};

/* Uses a shared table for a member of SETTINGS, which must have the table's type. */
#define GROUP(title_, table, member)                                                 \
	{                                                                            \
		.title = (title_), .options = table##_options,                       \
		.offset = offsetof(SETTINGS, member) +                               \
			  0 * sizeof((table##_settings *){ &OPTION_FIELD_(member) }) \
	}
#define OWN_GROUP(title_, options_)                      \
	{                                                \
		.title = (title_), .options = (options_) \
	}

struct invocation {
	const struct command *command;
	char *const *command_line; /* all of it */
	char **arguments; /* the command's name and what follows; after parsing, the operands */
	int exit_status;
};

struct command {
	const char *name; /* as typed after `prof` */
	const char *summary;
	const char *operands; /* as the usage line shows them; NULL if it takes none */
	bool runs_command;    /* its options end at the first operand */

	/* Ended by a zeroed row. Where two options share a letter or a name, the earlier has it. */
	const struct option_group *groups;
	const struct command *const *subcommands; /* ended by NULL; may be NULL */
	struct error *(*run)(struct invocation *invocation);
};

/* Fills the settings and leaves the operands. With -h it prints help and exits. */
MUST_CHECK struct error *invocation__parse(struct invocation *invocation, void *settings);

void command__print_help(const struct command *command, FILE *out);
