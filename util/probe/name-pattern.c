#include "util/probe/name-pattern.h"

#include "util/symbol/demangle.h"
#include "util/symbol/short-name.h"
#include "util/symbol/symtab.h"

#include <ctype.h>
#include <fnmatch.h>

const char *name__find_colon(const char *text)
{
	for (const char *c = text; *c; c++) {
		if (*c == '[' && strchr(c, ']'))
			c = strchr(c, ']');
		else if (text__after(c, "::"))
			c++;
		else if (*c == ':')
			return c;
	}
	return NULL;
}

static size_t length_without_suffixes(const char *symbol)
{
	static const char *const suffixes[] = { ".isra.", ".constprop.", ".part.",  ".lto_priv.",
						".llvm.", ".localalias", ".__uniq." };
	size_t length = symbol__plain_length(symbol);

	array__for_each(suffix, suffixes) {
		const char *at = strstr(symbol, *suffix), *rest = at ? at + strlen(*suffix) : "";

		if (at && (!*rest || isdigit((u8)*rest)))
			length = MIN(length, (size_t)(at - symbol));
	}
	return length;
}

char *symbol__function_name(const char *symbol)
{
	const char *plain = symbol__without_prefix(symbol);
	AUTO_FREE char *bare = xstrndup(plain, length_without_suffixes(plain));
	SCOPED(arena) arena = { 0 };

	return xstrdup(demangle(bare, LANGUAGE_UNKNOWN, &arena));
}

static void replace_all(char *text, const char *old, const char *shorter)
{
	for (char *at = text; (at = strstr(at, old)); at += strlen(shorter))
		memmove(mempcpy(at, shorter, strlen(shorter)), at + strlen(old),
			strlen(at + strlen(old)) + 1);
}

static void cut_between(char *text, const char *opening, char closing)
{
	for (char *at = text; (at = strstr(at, opening)) && strchr(at, closing);)
		memmove(at, strchr(at, closing) + 1, strlen(strchr(at, closing)));
}

/* Takes out what people leave out, or write in several ways. */
static void normalize(char *name)
{
	static const char *const unwritten[] = {
		"(anonymous namespace)::", "__cxx11::", "__1::", "const ", " const", " "
	};

	array__for_each(text, unwritten)
		replace_all(name, *text, "");
	cut_between(name, "[abi:", ']');
	replace_all(name, "basic_string<char,std::char_traits<char>,std::allocator<char>>",
		    "string");
}

/* Also without template arguments and Rust's trait, and Go's type arguments. */
static char *simplified(const char *name)
{
	SCOPED(strbuf) simple = { 0 };

	name__simplify(name, &simple);

	char *text = strbuf__take(&simple);

	replace_all(text, "::<…>", "");
	replace_all(text, "<…>", "");
	if (!strstr(text, "operator") && strchr(text, '[') &&
	    strchr(text, '[') < strrchr(text, ']') && !strstr(text, "::"))
		memmove(strchr(text, '['), strrchr(text, ']') + 1, strlen(strrchr(text, ']')));
	normalize(text);
	return text;
}

/* The bracket that opens the list at the end of "f(int (*)(char))", or NULL. */
static char *find_parameters(char *name)
{
	char *c = strrchr(name, ')');

	if (!c || c[1 + strspn(c + 1, "&")] || text__ends_with(name, "operator()"))
		return NULL;
	for (size_t depth = 0; c > name; c--) {
		depth += *c == ')';
		if (*c == '(' && !--depth)
			return c;
	}
	return NULL;
}

/* Mangling spells operators and much of the standard library in codes. */
static char *find_word(const char *name)
{
	const char *end = name + strcspn(name + !!*name, "<([") + !!*name, *start = end;

	if (*name == '<' || strstr(name, "operator") || text__after(name, "std::"))
		return xstrdup("");
	while (start > name && (isalnum((u8)start[-1]) || start[-1] == '_'))
		start--;
	return xstrndup(start, (size_t)(end - start));
}

/* A star is also part of Go's "(*T)", and of some operators and types. */
static bool has_wildcards(const char *name)
{
	for (const char *c = name; *c && *c != '<' && !text__after(c, "operator"); c++)
		if (*c == '?' || (*c == '*' && (c == name || c[-1] != '(')))
			return true;
	return false;
}

void name_pattern__init(struct name_pattern *pattern, const char *typed)
{
	char *name = xstrdup(typed);

	normalize(name);

	char *parameters = find_parameters(name);

	*pattern = (struct name_pattern){ .typed = xstrdup(typed), .name = name };
	if (parameters) {
		pattern->parameters = xstrdup(parameters);
		replace_all(pattern->parameters, "(void)", "()");
		*parameters = '\0';
	}
	pattern->word = find_word(name);
	pattern->has_wildcards = has_wildcards(name);
}

void name_pattern__exit(struct name_pattern *pattern)
{
	free(pattern->typed);
	free(pattern->name);
	free(pattern->parameters);
	free(pattern->word);
}

static enum name_match match_form(const struct name_pattern *pattern, const char *name)
{
	if (pattern->has_wildcards)
		return fnmatch(pattern->name, name, 0) == 0 ? MATCH_WHOLE : MATCH_NONE;
	if (!text__ends_with(name, pattern->name))
		return MATCH_NONE;

	size_t nr_before = strlen(name) - strlen(pattern->name);

	return !nr_before			    ? MATCH_WHOLE
	       : strchr(":./", name[nr_before - 1]) ? MATCH_INNER
						    : MATCH_NONE;
}

static enum name_match match_name(const struct name_pattern *pattern, char *name)
{
	AUTO_FREE char *simple = simplified(name);

	normalize(name);

	enum name_match match = MAX(match_form(pattern, name), match_form(pattern, simple));

	if (match || !strstr(simple, ".(*"))
		return match;
	/* Go's T.M, where it is a method of *T. */
	replace_all(simple, "(*", "");
	replace_all(simple, ")", "");
	return MIN(match_form(pattern, simple), MATCH_INNER);
}

static bool has_parameters(const char *symbol, const char *wanted)
{
	AUTO_FREE char *bare = xstrndup(symbol, length_without_suffixes(symbol));
	AUTO_FREE char *signature = demangle__signature(bare);

	if (!signature) /* only C++ has overloads */
		return true;
	normalize(signature);
	return text__equal(find_parameters(signature) ?: "", wanted);
}

enum name_match name_pattern__match(const struct name_pattern *pattern, const char *symbol)
{
	if (!strstr(symbol, pattern->word) || text__ends_with(symbol, "@plt") ||
	    text__ends_with(symbol, "@got"))
		return MATCH_NONE;
	if (text__equal(symbol, pattern->typed))
		return MATCH_WHOLE;
	if (symbol__is_cold_part(symbol))
		return MATCH_NONE;

	AUTO_FREE char *name = symbol__function_name(symbol);
	enum name_match match = match_name(pattern, name);

	if (match && pattern->parameters && !has_parameters(symbol, pattern->parameters))
		return MATCH_NONE;
	return strstr(symbol, ".part.") || text__ends_with(symbol, ".abi0")
		       ? MIN(match, MATCH_PIECE)
		       : match;
}

bool symbol__is_cold_part(const char *symbol)
{
	const char *at = strstr(symbol, ".cold"), *rest = at ? at + strlen(".cold") : NULL;

	return rest && !rest[strspn(rest, ".0123456789")];
}
