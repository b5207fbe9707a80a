#include "util/ui/browser/line.h"

#include "util/ui/terminal.h"

#define ELLIPSIS "…"

void line__start(struct line *line, size_t width)
{
	line->width = width;
	line->used = line->text.count = line->runs.count = 0;
}

void line__exit(struct line *line)
{
	strbuf__exit(&line->text);
	vector__free(&line->runs);
}

void line__add(struct line *line, enum style style, const char *text)
{
	size_t width, length = text__fit(text, line__left(line), &width);

	strbuf__add(&line->text, text, length);
	line->used += width;
	vector__push(&line->runs, { line->text.count, style });
}

void line__printf(struct line *line, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = vformat_new(format, arguments);
	va_end(arguments);

	line__add(line, style, text);
}

void line__pad(struct line *line, enum style style, size_t column)
{
	if (column > line->used)
		line__printf(line, style, "%*s", (int)(MIN(column, line->width) - line->used), "");
}

/* Copies a name, with what lies within more than `depth` angle brackets left out. */
static void fold_brackets(const char *name, size_t depth, struct strbuf *out)
{
	size_t level = 0;

	out->count = 0;
	for (const char *c = name; *c; c++) {
		bool is_operator =
			c > name &&
			(c[-1] == '-' || (c - name >= 8 && strncmp(c - 8, "operator", 8) == 0) ||
			 (c[-1] == '<' && !level));

		level -= *c == '>' && !is_operator && level;
		if (level <= depth)
			strbuf__putc(out, *c);
		if (*c == '<' && !is_operator && level++ == depth)
			strbuf__puts(out, ELLIPSIS);
	}
}

/* Where `what` first occurs outside all brackets, or NULL. */
static const char *find_outermost(const char *name, const char *what)
{
	int level = 0;

	for (const char *c = name; *c; c++) {
		if (!level && text__after(c, what))
			return c;
		level += !!strchr("<({[", *c) - (strchr(">)}]", *c) && (c == name || c[-1] != '-'));
	}
	return NULL;
}

/* Rust's `<Type as Trait>::method` becomes `Type::method`. */
static void drop_trait(struct strbuf *name)
{
	const char *text = strbuf__str(name);
	const char *end = *text == '<' ? find_outermost(text + 1, ">::") : NULL;

	if (!end)
		return;

	const char *space = find_outermost(text + 1, " "),
		   *trait = space && space < end ? space : end;

	/* A type of several words, such as `dyn A + B`, needs its brackets. */
	if (trait < end && !text__after(trait, " as "))
		return;
	vector__splice(name, (size_t)(trait - text), (size_t)(end + 1 - trait), 0);
	vector__splice(name, 0, 1, 0);
}

static bool drop_scope(struct strbuf *name)
{
	const char *text = strbuf__str(name), *end = find_outermost(text, "::");

	/* What follows must be a name, and not Rust's `::<T>`. */
	if (!end || end[strlen("::")] == '<')
		return false;
	vector__splice(name, 0, (size_t)(end + strlen("::") - text), 0);
	return true;
}

static void drop_leading_zeroes(struct strbuf *name)
{
	const char *digits = text__after(strbuf__str(name), "0x");

	if (digits)
		vector__splice(name, strlen("0x"), strspn(digits, "0"), 0);
}

static bool fits(struct strbuf *name, size_t width)
{
	return text__width(strbuf__str(name)) <= width;
}

void line__add_name(struct line *line, enum style style, const char *name, size_t width)
{
	SCOPED(strbuf) shorter = { 0 };
	size_t used;

	width = MIN(width, line__left(line));
	strbuf__puts(&shorter, name);
	if (!fits(&shorter, width)) {
		drop_leading_zeroes(&shorter);
		drop_trait(&shorter);
	}

	AUTO_FREE char *unfolded = xstrdup(strbuf__str(&shorter));

	for (size_t depth = 3; depth-- && !fits(&shorter, width);)
		fold_brackets(unfolded, depth, &shorter);
	while (!fits(&shorter, width) && drop_scope(&shorter))
		;
	if (!fits(&shorter, width)) {
		shorter.count = text__fit(shorter.data, width - !!width, &used);
		strbuf__puts(&shorter, width ? ELLIPSIS : "");
	}
	line__add(line, style, strbuf__str(&shorter));
}

enum style style__for_share(double percent)
{
	return percent >= HOT_PERCENT	 ? STYLE_HOT
	       : percent >= WARM_PERCENT ? STYLE_WARM
	       : percent > 0		 ? STYLE_PLAIN
					 : STYLE_FAINT;
}
