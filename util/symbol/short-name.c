#include "util/symbol/short-name.h"

#define ELLIPSIS "…"

enum {
	DEEPEST_BRACKETS = 2
};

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

void name__shorten(const char *name, size_t width, struct strbuf *out)
{
	if (text__width(name) <= width) {
		strbuf__puts(out, name);
		return;
	}

	SCOPED(strbuf) unfolded = { 0 }, shorter = { 0 };
	size_t used;

	strbuf__puts(&unfolded, name);
	drop_leading_zeroes(&unfolded);
	drop_trait(&unfolded);
	strbuf__puts(&shorter, strbuf__str(&unfolded));
	for (size_t depth = DEEPEST_BRACKETS + 1; depth-- && !fits(&shorter, width);)
		fold_brackets(unfolded.data, depth, &shorter);
	while (!fits(&shorter, width) && drop_scope(&shorter))
		;
	if (!fits(&shorter, width)) {
		shorter.count = text__fit(shorter.data, width - !!width, &used);
		strbuf__puts(&shorter, width ? ELLIPSIS : "");
	}
	strbuf__add(out, shorter.data, shorter.count);
}

void name__simplify(const char *name, struct strbuf *out)
{
	if (!strchr(name, '<')) {
		strbuf__puts(out, name);
		return;
	}

	SCOPED(strbuf) unfolded = { 0 }, folded = { 0 };

	strbuf__puts(&unfolded, name);
	drop_trait(&unfolded);
	fold_brackets(strbuf__str(&unfolded), 0, &folded);
	strbuf__add(out, folded.data, folded.count);
}
