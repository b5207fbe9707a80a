/* Text on its way to a user: made safe, measured, padded; and words that users type. */
#pragma once

#include "util/base/error.h"
#include "util/base/strbuf.h"

static inline bool text__equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows `prefix`, or NULL if the text does not start with it. */
static inline const char *text__after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static inline const char *text__plural(u64 count)
{
	return count == 1 ? "" : "s";
}

bool text__ends_with(const char *text, const char *suffix);

/* Appends untrusted text, with control characters and broken UTF-8 spelled as \xNN. */
void text__append_printable(struct strbuf *out, const char *text);

/* The same as a new string, which the caller frees. */
char *text__printable(const char *text);

/* Appends a character as UTF-8. */
void text__append_code_point(struct strbuf *out, u32 point);

/* How many terminal columns printable text takes. */
size_t text__width(const char *text);

/* How many bytes of printable text fit into `columns`. Sets the columns that they take. */
size_t text__fit(const char *text, size_t columns, size_t *width);

enum align {
	ALIGN_LEFT,
	ALIGN_RIGHT
};

void text__append_padded(struct strbuf *out, const char *text, size_t width, enum align align);
/* 1234567 as "1,234,567". */
void text__append_grouped(struct strbuf *out, u64 value);
/* To three digits, in the unit that suits it: "870 ns", "1.25 ms", "31.0 s". */
void text__append_duration(struct strbuf *out, u64 ns);
/* "512 B", "1.5 KiB" and so on. */
void text__append_size(struct strbuf *out, u64 bytes);

/* A list of strings that owns them. All zeroes is an empty list. */
struct strlist {
	char **data;
	size_t count;
	size_t capacity;
};

void strlist__add(struct strlist *list, const char *text);
/* Adds the items between `separators`, trimmed of white space. Empty ones are dropped. */
void strlist__split(struct strlist *list, const char *text, const char *separators);
bool strlist__contains(const struct strlist *list, const char *text);
/* Where a word is, whatever its case; or the count if it is not there. */
size_t strlist__position(const struct strlist *list, const char *word);
void strlist__sort(struct strlist *list);
void strlist__exit(struct strlist *list);

/*
 * Gives the error a remedy that names the candidates nearest to a mistyped word, if any is near,
 * and returns it.
 */
MUST_CHECK struct error *text__suggest(struct error *error, const char *typed,
				       const struct strlist *candidates);
