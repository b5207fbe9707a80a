/* JSON output, on Jansson. */
#pragma once

#include "util/base/strbuf.h"

#include <jansson.h>

/* Any bytes will do: what is not printable UTF-8 is spelled out. */
json_t *json__text(const char *text);
/* A process, thread or CPU number; null if it is negative. */
json_t *json__id(s32 id);
/* Appends text that is printable already, in quotes. */
void json__append_printable(struct strbuf *out, const char *text);
/* Appends a value on one line, and releases it. */
void json__append(struct strbuf *out, json_t *value);

/* Appends an object that has members, but not its closing brace, so that more can follow. */
void json__append_open(struct strbuf *out, json_t *object);

/* A long array, made as text: a Jansson value for each item would take longer than all else. */
struct json_list {
	struct strbuf text;
};

/* Where to append the next item. */
static inline struct strbuf *json_list__next(struct json_list *list)
{
	if (list->text.count)
		strbuf__putc(&list->text, ',');
	return &list->text;
}

static inline void json_list__add_number(struct json_list *list, s64 value)
{
	strbuf__decimal(json_list__next(list), value, 0, ' ');
}

/* Appends the list as a further member of an open object, and empties it. */
void json_list__flush(struct json_list *list, const char *key, struct strbuf *out);
void json_list__exit(struct json_list *list);
