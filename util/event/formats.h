/* The layout of tracepoints' payloads, from the formats in a recording, through libtraceevent. */
#pragma once

#include "util/data/header.h"
#include "util/data/sample.h"

/* One thread at a time may use it. */
struct formats;

struct formats *formats__new(const struct header *header);
void formats__delete(struct formats *formats);
DEFINE_AUTO(formats)

/* The tracepoint's own name, such as "sched_switch", or NULL if the event is none that is
 * described. */
const char *formats__name(struct formats *formats, const struct event *event);

/* All zeroes is a field that is missing, which reads as 0 or "". */
struct payload_field {
	u32 offset, size;
	bool is_signed;
	bool is_located; /* it holds the offset and length of its value */
};

struct payload_field formats__field(struct formats *formats, const struct event *event,
				    const char *name);
s64 payload_field__number(const struct payload_field *field, const struct sample *sample);
/* Not NUL-terminated. */
struct cursor payload_field__text(const struct payload_field *field, const struct sample *sample);

/* Appends the payload as its format words it, as printable text. */
void formats__print(struct formats *formats, const struct sample *sample, struct strbuf *out);
