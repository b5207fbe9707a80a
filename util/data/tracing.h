/* The "tracing data" feature: the formats of a recording's tracepoints, as text from tracefs. */
#pragma once

#include "util/base/cursor.h"
#include "util/base/strbuf.h"

struct tracepoint_format {
	const char *system;
	struct cursor text;
};

/* It borrows all that it points to. */
struct tracing_data {
	struct cursor header_page, header_event;
	VECTOR(struct tracepoint_format) formats;
	u8 long_size;
};

void tracing_data__encode(const struct tracing_data *data, struct strbuf *out);
/* False if the bytes are damaged. The formats before the damage are still there. */
bool tracing_data__decode(struct tracing_data *data, const struct strbuf *bytes);
void tracing_data__exit(struct tracing_data *data);
