#include "util/event/formats.h"

#include "util/data/tracing.h"

#include <traceevent/event-parse.h>

struct formats {
	struct tep_handle *tep;
	struct trace_seq text;
	struct strbuf padded;
};

struct formats *formats__new(const struct header *header)
{
	struct formats *formats = NEW(struct formats);
	SCOPED(tracing_data) data = { 0 };

	tep_set_loglevel(TEP_LOG_NONE);
	formats->tep = tep_alloc();
	trace_seq_init(&formats->text);
	tracing_data__decode(&data, &header->tracing_data);
	tep_set_long_size(formats->tep, data.long_size);
	tep_set_flag(formats->tep, TEP_NSEC_OUTPUT);
	vector__for_each(format, &data.formats)
		tep_parse_event(formats->tep, (const char *)format->text.at,
				cursor__left(&format->text), format->system);
	return formats;
}

void formats__delete(struct formats *formats)
{
	if (!formats)
		return;
	trace_seq_destroy(&formats->text);
	tep_free(formats->tep);
	strbuf__exit(&formats->padded);
	free(formats);
}

static struct tep_event *format_of(struct formats *formats, const struct event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT
		       ? tep_find_event(formats->tep, (int)event->attr.config)
		       : NULL;
}

const char *formats__name(struct formats *formats, const struct event *event)
{
	const struct tep_event *format = format_of(formats, event);

	return format ? format->name : NULL;
}

static struct payload_field describe(const struct tep_format_field *field)
{
	return (struct payload_field){ (u32)field->offset, (u32)field->size,
				       field->flags & TEP_FIELD_IS_SIGNED,
				       field->flags & TEP_FIELD_IS_DYNAMIC };
}

struct payload_field formats__field(struct formats *formats, const struct event *event,
				    const char *name)
{
	struct tep_event *format = format_of(formats, event);
	const struct tep_format_field *field = format ? tep_find_any_field(format, name) : NULL;

	return field ? describe(field) : (struct payload_field){ 0 };
}

/* libtraceevent believes the offsets in a payload, so they are checked first. */
static bool is_sound(const struct tep_event *format, const struct sample *sample)
{
	for (const struct tep_format_field *field = format->format.fields; field;
	     field = field->next) {
		struct payload_field described = describe(field);
		u32 location =
			described.is_located ? (u32)payload_field__number(&described, sample) : 0;

		if ((u64)described.offset + described.size > sample->raw_size ||
		    (u64)(u16)location + (location >> 16) > sample->raw_size)
			return false;
	}
	return sample->raw_size >= sizeof(u16) && *(const unaligned_u16 *)sample->raw == format->id;
}

void formats__print(struct formats *formats, const struct sample *sample, struct strbuf *out)
{
	const struct tep_event *format = format_of(formats, sample->event);

	if (!format || !is_sound(format, sample))
		return;
	/* A string that lacks its NUL then ends with the payload. */
	formats->padded.count = 0;
	strbuf__add(&formats->padded, sample->raw, sample->raw_size);

	struct tep_record record = { .data = strbuf__str(&formats->padded),
				     .size = (int)sample->raw_size,
				     .cpu = sample->cpu };

	trace_seq_reset(&formats->text);
	tep_print_event(formats->tep, &formats->text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&formats->text);
	text__append_printable(out, formats->text.buffer);
}
