/*
 * Writes JSON into a buffer as it goes. The buffer may be written out and emptied between calls.
 *
 * Each value takes a `key`: its name within an object, which must need no escaping, or else NULL.
 */
#pragma once

#include "util/base/strbuf.h"

struct json {
	struct strbuf *out;
	bool is_spaced; /* a space follows each comma and colon */
	u32 line_depth; /* values this deep or less each start a line, indented if it is spaced */

	u32 depth;
	bool needs_comma;
};

/* Constant keys are copied in a few instructions, but only where these functions are inlined. */
#define JSON_INLINE static inline __attribute__((always_inline))

JSON_INLINE void json__break_line_(struct json *json, bool with_comma)
{
	if (with_comma)
		strbuf__putc(json->out, ',');
	strbuf__putc(json->out, '\n');
	if (json->is_spaced)
		strbuf__fill(json->out, ' ', json->depth);
}

/* Writes what comes before a value. The caller appends the value to the buffer that is returned. */
JSON_INLINE struct strbuf *json__start_value(struct json *json, const char *key)
{
	struct strbuf *out = json->out;
	size_t length = key ? strlen(key) : 0;
	bool needs_comma = json->needs_comma, is_spaced = json->is_spaced;

	json->needs_comma = true;
	if (unlikely(json->depth <= json->line_depth) && json->depth) {
		json__break_line_(json, needs_comma);
		needs_comma = false;
	}

	/* Punctuation is stored whole, and what is not wanted of it is then overwritten. */
	char *start = vector__spare(out, length + strlen(", \"\": ")), *at = start;

	memcpy(at, (char[]){ ',', ' ' }, 2);
	at += needs_comma << is_spaced;
	if (key) {
		*at = '"';
		at = mempcpy(at + 1, key, length);
		memcpy(at, (char[]){ '"', ':', ' ' }, 3);
		at += 2 + is_spaced;
	}
	out->count += (size_t)(at - start);
	return out;
}

JSON_INLINE void json__begin_(struct json *json, const char *key, char bracket)
{
	strbuf__putc(json__start_value(json, key), bracket);
	json->depth++;
	json->needs_comma = false;
}

JSON_INLINE void json__end_(struct json *json, char bracket)
{
	if (unlikely(--json->depth < json->line_depth) && json->needs_comma)
		json__break_line_(json, false);
	strbuf__putc(json->out, bracket);
	json->needs_comma = true;
}

static inline void json__begin_object(struct json *json, const char *key)
{
	json__begin_(json, key, '{');
}

static inline void json__end_object(struct json *json)
{
	json__end_(json, '}');
}

static inline void json__begin_array(struct json *json, const char *key)
{
	json__begin_(json, key, '[');
}

static inline void json__end_array(struct json *json)
{
	json__end_(json, ']');
}

/* Starts an object that is a whole line of output, as in JSON Lines. */
JSON_INLINE struct json json__begin_line(struct strbuf *out)
{
	struct json json = { .out = out, .is_spaced = true };

	json__begin_object(&json, NULL);
	return json;
}

/* Ends the outermost object, and the line. */
JSON_INLINE void json__end_line(struct json *json)
{
	json__end_object(json);
	strbuf__putc(json->out, '\n');
}

/* An array with a number for each item of a vector. `value` is an expression in `item`. */
#define json__int_array(json, key, item, vector, value)      \
	do {                                                 \
		json__begin_array(json, key);                \
		vector__for_each(item, vector)               \
			json__int(json, NULL, (s64)(value)); \
		json__end_array(json);                       \
	} while (0)

/*
 * Copies any number of values or members that another writer has made, to save making them again.
 */
JSON_INLINE void json__splice(struct json *json, const char *text, size_t size)
{
	if (size)
		strbuf__add(json__start_value(json, NULL), text, size);
}

static inline void json__null(struct json *json, const char *key)
{
	strbuf__puts(json__start_value(json, key), "null");
}

static inline void json__bool(struct json *json, const char *key, bool value)
{
	strbuf__puts(json__start_value(json, key), value ? "true" : "false");
}

JSON_INLINE void json__int(struct json *json, const char *key, s64 value)
{
	strbuf__decimal(json__start_value(json, key), value, 0, ' ');
}

JSON_INLINE void json__int_or_null(struct json *json, const char *key, s64 value, bool is_known)
{
	if (is_known)
		json__int(json, key, value);
	else
		json__null(json, key);
}

/* A process, thread or CPU number; null if it is negative. */
static inline void json__id(struct json *json, const char *key, s32 id)
{
	json__int_or_null(json, key, id, id >= 0);
}

/* `value` counts the last of `decimals` places. */
JSON_INLINE void json__fixed_point(struct json *json, const char *key, u64 value, size_t decimals)
{
	strbuf__fixed_point(json__start_value(json, key), value, decimals, 0);
}

/* A string such as "0x1f", since readers keep only 53 bits of a number. */
void json__address(struct json *json, const char *key, u64 address);
/* With 15 significant digits, and always a point or an exponent; null if it is not finite. */
void json__real(struct json *json, const char *key, double value);

static inline void json__quote_plain_(struct strbuf *out, const char *text, size_t length)
{
	char *at = vector__extend(out, length + 2);

	at[0] = at[length + 1] = '"';
	memcpy(at + 1, text, length);
}

void json__quote_printable_(struct strbuf *out, const char *text);
void json__quote_(struct strbuf *out, const char *text);

/* Any bytes will do: what is not printable UTF-8 is spelled as \xNN. NULL is null. */
JSON_INLINE void json__text(struct json *json, const char *key, const char *text)
{
	json__quote_(json__start_value(json, key), text);
}

/* The same, faster, for text that is printable already. */
JSON_INLINE void json__printable(struct json *json, const char *key, const char *text)
{
	json__quote_printable_(json__start_value(json, key), text);
}

/* The same, fastest, for text of prof's own that needs no escaping. */
JSON_INLINE void json__literal(struct json *json, const char *key, const char *text)
{
	json__quote_plain_(json__start_value(json, key), text, strlen(text));
}
