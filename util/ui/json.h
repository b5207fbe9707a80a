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
