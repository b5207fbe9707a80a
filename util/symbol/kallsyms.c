#include "util/symbol/kallsyms.h"

#include "util/base/file.h"

/* How far a symbol reaches if none follows it closely: the last of a module, say. */
#define LONGEST_FUNCTION (256 * KIB)

/* The kernel gives a page at a time, and its lines have at most about 600 bytes. */
#define BUFFER_SIZE (64 * KIB)

/* Its addresses are all 0 for a user who may not see them. */
struct kallsyms_line {
	u64 address;
	char type;
	const char *name;
	const char *module; /* NULL for the kernel itself */
};

/*
 * Each digit's value + 1. There are over 100,000 lines, and strtoull() would be most of the work.
 */
static const u8 hex_digits[256] = {
	['0'] = 1,  2,	3,  4,	5,  6,	7, 8, 9, 10, /* to '9' */
	['A'] = 11, 12, 13, 14, 15, 16,		     /* to 'F' */
	['a'] = 11, 12, 13, 14, 15, 16,		     /* to 'f' */
};

/* "address type name", then maybe "\t[module]". */
static bool parse_line(char *text, struct kallsyms_line *line)
{
	char *rest = text;
	u64 address = 0;

	for (; hex_digits[(u8)*rest]; rest++)
		address = address << 4 | (hex_digits[(u8)*rest] - 1U);
	if (rest == text || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return false;
	line->address = address;
	line->type = rest[1];
	rest += 3;
	line->name = strsep(&rest, " \t\r");
	rest = rest && *rest ? strchr(rest, '[') : NULL;
	line->module = rest ? strsep(&rest, "]") + 1 : NULL;
	return *line->name;
}

/*
 * Visits the lines in order until `visit` returns false. The kernel formats them as they are read,
 * which takes tens of milliseconds for all, so stopping early pays.
 */
static void kallsyms__walk(const char *path,
			   bool (*visit)(void *context, const struct kallsyms_line *line),
			   void *context)
{
	AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_FREE char *buffer = xmalloc(BUFFER_SIZE);
	struct kallsyms_line line;

	for (ssize_t kept = 0, got = 1; got > 0;) {
		got = read(fd, buffer + kept, BUFFER_SIZE - (size_t)kept);

		char *at = buffer, *end = buffer + kept + MAX(got, 0);

		if (got <= 0)
			*end++ = '\n';
		for (char *newline; (newline = memchr(at, '\n', (size_t)(end - at)));
		     at = newline + 1) {
			*newline = '\0';
			if (parse_line(at, &line) && !visit(context, &line))
				return;
		}
		kept = (end - at) % (ssize_t)BUFFER_SIZE; /* drops a line that fills the buffer */
		memmove(buffer, at, (size_t)kept);
	}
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
