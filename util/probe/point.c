#include "util/probe/point.h"

#include "util/base/number.h"
#include "util/probe/name-pattern.h"

#include <ctype.h>

void probe_point__exit(struct probe_point *point)
{
	free(point->file);
	free(point->name);
	free(point->provider);
	free(point->group);
	free(point->event);
	strlist__exit(&point->arguments);
}

/* They start at the first word that is outside all brackets and is no part of a C++ name. */
static void split_arguments(struct probe_point *point, char *text)
{
	int depth = 0;

	for (char *c = text; *c; c++) {
		const char *rest = text__after(c, "operator");

		if (rest) {
			rest += strspn(rest, " ");
			c += rest - c + strspn(rest, "<>=-") - 1;
			continue;
		}
		depth += !!strchr("(<[", *c) - !!strchr(")>]", *c);
		if (isspace((u8)*c) && depth <= 0 && !text__equal(c, " const") && c[1] != '(') {
			strlist__split(&point->arguments, c, " \t\r\n");
			*c = '\0';
			return;
		}
	}
}

/* Cuts off a number at the end that follows `separator`. */
static bool take_number(char *text, char separator, u64 *value)
{
	char *at = strrchr(text, separator);
	AUTO(error) *error = at ? number__parse(at + 1, value) : NULL;

	if (at && !error)
		*at = '\0';
	return at && !error;
}

/* Cuts off what precedes the first colon, or returns NULL. */
static char *take_qualifier(char **text)
{
	const char *colon = name__find_colon(*text);
	char *qualifier = colon ? xstrndup(*text, (size_t)(colon - *text)) : NULL;

	if (colon)
		*text += colon - *text + 1;
	return qualifier;
}

static struct error *check_name(const struct probe_point *point)
{
	return *point->name ? NULL : error__usage("the name of what to probe is missing");
}

/* FUNCTION[+OFFSET][%return] or SOURCE:LINE, after "FILE:" if `may_name_file`. */
static struct error *parse_code(struct probe_point *point, char *text, bool may_name_file)
{
	u64 line = 0;

	if (text__ends_with(text, "%return")) {
		text[strlen(text) - strlen("%return")] = '\0';
		point->is_return = true;
	}

	bool is_line = take_number(text, ':', &line);

	point->has_offset = take_number(text, '+', &point->offset);
	if (may_name_file)
		point->file = take_qualifier(&text);
	point->name = xstrdup(text);
	if (point->is_return && (is_line || point->offset))
		return error__usage("only a whole function has a return, not a line or an offset");
	if (!is_line)
		return check_name(point);
	if (point->kind == POINT_KERNEL_FUNCTION)
		return error__remedy(
			error__usage("prof probes the kernel by functions, not by lines"),
			"Give FUNCTION or FUNCTION+OFFSET; `prof annotate` shows the offsets.");
	if (!line || line > UINT32_MAX || !strchr(text, '.') || strchr(text, '@'))
		return error__remedy(
			error__usage("'%s:%" PRIu64 "' is no line of a source file", text, line),
			"Count from the start of the file, as in server.c:120.");
	point->kind = POINT_LINE;
	point->line = (u32)line;
	return NULL;
}

/* [[FILE:]PROVIDER:]NAME */
static struct error *parse_usdt(struct probe_point *point, char *text)
{
	char *first = take_qualifier(&text), *second = take_qualifier(&text);

	point->kind = POINT_USDT;
	point->name = xstrdup(text);
	if (first && !point->file && (second || strchr(first, '/')))
		point->file = TAKE(first);
	point->provider = second ?: TAKE(first);
	free(first);
	return check_name(point);
}

struct error *probe_point__parse_event(struct probe_point *point, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy;
	const char *kind = strsep(&rest, ":");

	if (!rest)
		return error__usage("the name of what to probe is missing");
	split_arguments(point, rest);
	if (text__after(kind, "sdt_")) {
		point->kind = POINT_USDT;
		point->provider = xstrdup(kind + strlen("sdt_"));
		point->name = xstrdup(rest);
		return check_name(point);
	}
	if (text__equal(kind, "usdt"))
		return parse_usdt(point, rest);
	point->kind = *kind == 'k' ? POINT_KERNEL_FUNCTION : POINT_FUNCTION;
	point->is_return = text__ends_with(kind, "retprobe");
	return parse_code(point, rest, point->kind == POINT_FUNCTION);
}

/* "[GROUP:]EVENT=" */
static char *take_event_name(struct probe_point *point, char *text)
{
	size_t length =
		strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:");
	char *rest = text + length + 1;

	if (text[length] != '=' || memmem(text, length, "operator", strlen("operator")) ==
					   text + length - strlen("operator"))
		return text;
	text[length] = '\0';
	point->group = take_qualifier(&text);
	point->event = xstrdup(text);
	return rest;
}

struct error *probe_point__parse_definition(struct probe_point *point, const char *text,
					    const char *file)
{
	AUTO_FREE char *copy = xstrdup(text + strspn(text, " \t"));
	char *rest = take_event_name(point, copy);

	point->file = file ? xstrdup(file) : NULL;
	point->kind = file ? POINT_FUNCTION : POINT_KERNEL_FUNCTION;
	split_arguments(point, rest);
	if (*rest == '%' || (text__after(rest, "sdt_") && name__find_colon(rest))) {
		rest += *rest == '%';
		if (!file)
			return error__usage("a USDT probe needs its file: add -x");
		return parse_usdt(point, rest + (text__after(rest, "sdt_") ? strlen("sdt_") : 0));
	}
	if (strchr(rest, ';') || (strchr(rest, '@') && !strchr(rest, '/') &&
				  !strstr(rest, "@GLIBC") && !strstr(rest, "@@")))
		return error__remedy(
			error__usage("prof takes neither FUNCTION@SOURCE nor a pattern for a line"),
			"Give the function alone, or a line such as server.c:120.");
	return parse_code(point, rest, false);
}
