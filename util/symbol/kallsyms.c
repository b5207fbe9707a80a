#include "util/symbol/kallsyms.h"

#include "util/base/file.h"

#include <ctype.h>
#include <stdio_ext.h>

/* How far a symbol reaches if none follows it closely: the last of a module, say. */
#define LONGEST_FUNCTION (256 * KIB)

/* "address type name", then maybe "\t[module]". */
static bool parse_line(char *text, struct kallsyms_line *line)
{
	char *rest = text;

	/* There are over 100,000 lines, and strtoull() would take longer than all the rest. */
	for (line->address = 0; isxdigit((u8)*rest); rest++)
		line->address = line->address << 4 | (u64)((*rest & 0xf) + 9 * (*rest > '9'));
	if (rest == text || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return false;
	line->type = rest[1];
	rest += 3;
	line->name = strsep(&rest, " \t\r\n");
	rest = rest && *rest ? strchr(rest, '[') : NULL;
	line->module = rest ? strsep(&rest, "]") + 1 : NULL;
	return *line->name;
}

void kallsyms__walk(const char *path,
		    bool (*visit)(void *context, const struct kallsyms_line *line), void *context)
{
	char buffer[4 * KIB];
	AUTO_FILE *file = fopen(path, "re");
	AUTO_FREE char *text = NULL;
	size_t capacity = 0;
	struct kallsyms_line line;

	if (!file)
		return;
	__fsetlocking(file, FSETLOCKING_BYCALLER);
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	while (getline(&text, &capacity, file) > 0)
		if (parse_line(text, &line) && !visit(context, &line))
			break;
}

static bool is_code(const struct kallsyms_line *line)
{
	return line->type == 't' || line->type == 'T' || line->type == 'w' || line->type == 'W';
}

/* Real code is never at 0, so one such line shows that all addresses are hidden. */
static bool is_hidden(const struct kallsyms_line *line)
{
	return is_code(line) && !line->address;
}

static bool look_for_name(void *context, const struct kallsyms_line *line)
{
	struct kallsyms_line *wanted = context;

	if (text__equal(line->name, wanted->name))
		wanted->address = line->address;
	return !wanted->address && !line->module && !is_hidden(line);
}

u64 kallsyms__find(const char *path, const char *name)
{
	struct kallsyms_line wanted = { .name = name };

	kallsyms__walk(path, look_for_name, &wanted);
	return wanted.address;
}

struct load {
	struct symtab *symbols;
	u64 highest_needed;
};

static bool add_symbol(void *context, const struct kallsyms_line *line)
{
	struct load *load = context;
	struct symtab *symbols = load->symbols;

	if (is_hidden(line))
		return false;
	if (!is_code(line) || line->name[0] == '$')
		return true;
	/* Of several names for one address, perf shows the last. */
	if (symbols->count && vector__last(symbols)->start == line->address)
		vector__push(&symbols->aliases, { .start = line->address,
						  .name = symbols->data[--symbols->count].name });
	vector__push(symbols, { .start = line->address,
				.end = line->address + MIN(LONGEST_FUNCTION, ~line->address),
				.name = arena__strdup(&symbols->names, line->name),
				.merit = 0 });
	/* The kernel's own symbols come first, in order. Modules may lie below them. */
	return line->module || line->address <= load->highest_needed;
}

void kallsyms__load(const char *path, u64 highest_needed, struct symtab *symbols)
{
	kallsyms__walk(path, add_symbol,
		       &(struct load){ .symbols = symbols, .highest_needed = highest_needed });
	symtab__seal(symbols);
}

static bool add_variable(void *context, const struct kallsyms_line *line)
{
	struct symtab *variables = context;

	if (line->module || is_hidden(line))
		return false;
	if (variables->count && !vector__last(variables)->end)
		vector__last(variables)->end = line->address;
	if (strchr("bBdDrR", line->type) && (s64)line->address < 0)
		vector__push(variables, { .start = line->address,
					  .name = arena__strdup(&variables->names, line->name) });
	return true;
}

/* Of several symbols at one address, all but the last have no size, and so has the very last. */
void kallsyms__load_variables(const char *path, struct symtab *variables)
{
	size_t kept = 0;

	kallsyms__walk(path, add_variable, variables);
	vector__for_each(variable, variables)
		if (variable->start < variable->end)
			variables->data[kept++] = *variable;
	variables->count = kept;
	symtab__seal(variables);
}

struct build_id kallsyms__running_build_id(void)
{
	SCOPED(strbuf) notes = { 0 };

	file__read(&notes, "/sys/kernel/notes");
	return build_id__from_notes(notes.data, notes.count);
}
