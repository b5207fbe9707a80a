/* The layout of tracepoints' payloads, from the formats in a recording, through libtraceevent. */
#pragma once

#include "util/base/json.h"
#include "util/data/header.h"
#include "util/data/sample.h"

/* One thread at a time may use it. */
struct formats;

/*
 * libtraceevent's parser divides by zero, crashes or spins on some damaged formats, so a child
 * process parses each one first. Returns how many failed and were erased from the header.
 */
size_t formats__erase_damaged(struct header *header);

struct formats *formats__new(const struct header *header);
void formats__delete(struct formats *formats);
DEFINE_AUTO(formats)

/* The tracepoint's own name, such as "sched_switch", or NULL if the event has no format. */
const char *formats__name(struct formats *formats, const struct event *event);

/* All zeroes is a field that is missing, which reads as 0 or "". */
struct payload_field {
	u32 offset, size;
	bool is_signed;
	bool is_located; /* it holds the offset and length of its value */
};

struct payload_field formats__field(struct formats *formats, const struct event *event,
				    const char *name);

static inline struct cursor sample__payload_at(const struct sample *sample, u64 offset, u64 size)
{
	return offset + size <= sample->raw_size && size ? cursor__over(sample->raw + offset, size)
							 : cursor__over(NULL, 0);
}

static inline __attribute__((always_inline)) s64
payload_field__number(const struct payload_field *field, const struct sample *sample)
{
	struct cursor bytes = sample__payload_at(sample, field->offset, field->size);

	if (field->size == sizeof(u32))
		return field->is_signed ? cursor__s32(&bytes) : (s64)cursor__u32(&bytes);
	return field->size == sizeof(u64)   ? (s64)cursor__u64(&bytes)
	       : field->size == sizeof(u16) ? cursor__u16(&bytes)
					    : cursor__u8(&bytes);
}

/* The text ends at the first NUL, if there is one. */
static inline struct cursor payload_field__text(const struct payload_field *field,
						const struct sample *sample)
{
	u32 location = field->is_located ? (u32)payload_field__number(field, sample) : 0;

	return field->is_located ? sample__payload_at(sample, (u16)location, location >> 16)
				 : sample__payload_at(sample, field->offset, field->size);
}

/* Appends the payload as its format words it, as printable text. */
void formats__print(struct formats *formats, const struct sample *sample, struct strbuf *out);
/* Adds an object with a member for each of the payload's own fields, if its format is known. */
void formats__add_json(struct formats *formats, const struct sample *sample, const char *key,
		       struct json *json);
