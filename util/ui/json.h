/* JSON output, on Jansson. */
#pragma once

#include "util/base/strbuf.h"

#include <jansson.h>

/* Any bytes will do: what is not printable UTF-8 is spelled out. */
json_t *json__text(const char *text);
/* Appends a value on one line, and releases it. */
void json__append(struct strbuf *out, json_t *value);
/* The same, followed by a newline, to a stream. */
void json__print_line(FILE *out, json_t *value);
