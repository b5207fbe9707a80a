/*
 * Tracepoints' payloads as text. Formatting is slow and payloads repeat, so recent ones are cached.
 */
#pragma once

#include "util/base/interner.h"
#include "util/event/formats.h"

/* All zeroes is empty. One thread at a time may use it. */
struct payload_texts {
	struct formats *formats;
	struct interner payloads;
	u64_vector starts; /* where each payload's text starts */
	struct strbuf texts;
	struct strbuf details; /* of the latest wait or wakeup */
};

/* The text is printable, and valid until the next call. */
const char *payload_texts__get(struct payload_texts *self, const struct header *header,
			       const struct sample *sample);
/* Adds the member `fields`, for a tracepoint or a system call. It may overwrite that text. */
void payload_texts__add_fields(struct payload_texts *self, const struct header *header,
			       const struct sample *sample, struct json *json);
void payload_texts__exit(struct payload_texts *self);
