#include "util/event/formats.h"

#include "util/data/tracing.h"
#include "util/event/print-format.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <traceevent/event-parse.h>

enum {
	MOST_DAMAGED_FORMATS = 4,
	LONGEST_REHEARSAL_US = 250000
};

struct formats {
	struct tep_handle *tep;
	struct trace_seq text;
	u8 *payload; /* zeroes but while one is being printed, as far as a format can reach */
};

static struct formats *create(const struct tracing_data *data)
{
	struct formats *formats = NEW(struct formats);

	tep_set_loglevel(TEP_LOG_NONE);
	formats->tep = tep_alloc();
	formats->payload = xcalloc(1, PRINT_FORMAT_REACH);
	trace_seq_init(&formats->text);
	tep_set_long_size(formats->tep, data->long_size);
	tep_set_flag(formats->tep, TEP_NSEC_OUTPUT);
	return formats;
}

/* libtraceevent finds every payload's format by this field. */
static bool has_sound_type_field(struct tep_event *format)
{
	const struct tep_format_field *type = tep_find_common_field(format, "common_type");

	return type && type->offset == 0 && type->size == sizeof(u16);
}

/* Returns whether the format is safe to use. */
static bool add_format(struct formats *formats, const struct tracepoint_format *source)
{
	struct tep_event *format = NULL;

	tep_parse_format(formats->tep, &format, (const char *)source->text.at,
			 cursor__left(&source->text), source->system);
	return format && has_sound_type_field(format) && print_format__tame(format);
}

struct formats *formats__new(const struct header *header)
{
	SCOPED(tracing_data) data = { 0 };

	tracing_data__decode(&data, &header->tracing_data);

	struct formats *formats = create(&data);

	vector__for_each(format, &data.formats)
		if (*format->text.at)
			add_format(formats, format);
	return formats;
}

void formats__delete(struct formats *formats)
{
	if (!formats)
		return;
	trace_seq_destroy(&formats->text);
	tep_free(formats->tep);
	free(formats->payload);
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
	return (struct payload_field){ .offset = (u32)field->offset,
				       .size = (u32)field->size,
				       .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
				       .is_located = field->flags & TEP_FIELD_IS_DYNAMIC };
}

struct payload_field formats__field(struct formats *formats, const struct event *event,
				    const char *name)
{
	struct tep_event *format = format_of(formats, event);
	const struct tep_format_field *field = format ? tep_find_any_field(format, name) : NULL;

	return field ? describe(field) : (struct payload_field){ 0 };
}

/* libtraceevent believes the offsets in a payload, so they are checked first. */
static bool lie_within(const struct tep_format_field *fields, const struct sample *sample)
{
	for (const struct tep_format_field *field = fields; field; field = field->next) {
		struct payload_field described = describe(field);
		u32 location =
			described.is_located ? (u32)payload_field__number(&described, sample) : 0;

		if ((u64)described.offset + described.size > sample->raw_size ||
		    (u64)(u16)location + (location >> 16) > sample->raw_size)
			return false;
	}
	return true;
}

void formats__print(struct formats *formats, const struct sample *sample, struct strbuf *out)
{
	const struct tep_event *format = format_of(formats, sample->event);
	struct tep_record record = { .data = formats->payload,
				     .size = (int)sample->raw_size,
				     .cpu = sample->cpu };

	if (!format || !lie_within(format->format.common_fields, sample) ||
	    !lie_within(format->format.fields, sample) ||
	    *(const unaligned_u16 *)sample->raw != format->id)
		return;
	memcpy(formats->payload, sample->raw, sample->raw_size);
	trace_seq_reset(&formats->text);
	tep_print_event(formats->tep, &formats->text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&formats->text);
	memset(formats->payload, 0, sample->raw_size);
	/* It goes on to list the fields, which is all that such a format can give. */
	text__append_printable(out, text__after(formats->text.buffer, "[FAILED TO PARSE] ")
					    ?: formats->text.buffer);
}

/* Readers of JSON keep only 53 bits of a number. */
static void add_number(struct json *json, const char *key, const struct payload_field *field,
		       bool is_pointer, const struct sample *sample)
{
	s64 value = payload_field__number(field, sample);
	bool is_negative = field->is_signed && value < 0;

	if (field->is_signed && field->size < sizeof(u32))
		value = field->size == sizeof(u16) ? (int16_t)value : (int8_t)value;
	if (is_pointer || (!is_negative && (u64)value >= BIT(53)))
		json__address(json, key, (u64)value);
	else
		json__int(json, key, value);
}

static void add_field(struct json *json, const char *key, const struct tep_format_field *field,
		      const struct sample *sample)
{
	struct payload_field described = describe(field);
	struct cursor bytes = payload_field__text(&described, sample);
	bool is_array = field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) ||
			!described.size || described.size > sizeof(u64) ||
			!powerof2(described.size);

	if (is_array && (field->flags & TEP_FIELD_IS_STRING) && strstr(field->type, "char") &&
	    !strstr(field->type, "unsigned")) {
		AUTO_FREE char *text = xstrndup((const char *)bytes.at, cursor__left(&bytes));

		json__text(json, key, text);
	} else if (is_array) {
		struct payload_field item = { .size = 1, .is_signed = described.is_signed };

		if (field->elementsize && field->elementsize <= sizeof(u64) &&
		    powerof2(field->elementsize))
			item.size = field->elementsize;
		json__begin_array(json, key);
		for (const u8 *at; (at = cursor__bytes(&bytes, item.size));) {
			item.offset = (u32)(at - sample->raw);
			add_number(json, NULL, &item, field->flags & TEP_FIELD_IS_POINTER, sample);
		}
		json__end_array(json);
	} else {
		add_number(json, key, &described,
			   (field->flags & TEP_FIELD_IS_POINTER) || text__after(key, "__probe_"),
			   sample);
	}
}

void formats__add_json(struct formats *formats, const struct sample *sample, const char *key,
		       struct json *json)
{
	static const char word[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
	const struct tep_event *format = format_of(formats, sample->event);

	if (!format || !lie_within(format->format.fields, sample))
		return;
	json__begin_object(json, key);
	for (const struct tep_format_field *field = format->format.fields; field;
	     field = field->next)
		if (field->name && field->type && !field->name[strspn(field->name, word)])
			add_field(json, field->name, field, sample);
	json__end_object(json);
}

static void give_up(int signal_number)
{
	_exit(EXIT_FAILURE);
}

/* In a child: parses the formats from `*next` on, which it leaves at one that fails. */
static _Noreturn void rehearse(const struct tracing_data *data, volatile size_t *next)
{
	static const int fatal[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGPROF };
	struct formats *formats = create(data);

	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	array__for_each(signal_number, fatal)
		signal(*signal_number, give_up);
	for (; *next < data->formats.count; ++*next) {
		setitimer(ITIMER_PROF,
			  &(struct itimerval){ .it_value.tv_usec = LONGEST_REHEARSAL_US }, NULL);
		if (!add_format(formats, &data->formats.data[*next]))
			break;
	}
	_exit(EXIT_SUCCESS);
}

size_t formats__erase_damaged(struct header *header)
{
	SCOPED(tracing_data) data = { 0 };
	size_t nr_erased = 0;

	tracing_data__decode(&data, &header->tracing_data);
	if (!data.formats.count)
		return 0;

	size_t *next = mmap(NULL, sizeof(*next), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);

	while (next != MAP_FAILED && *next < data.formats.count) {
		if (nr_erased < MOST_DAMAGED_FORMATS) {
			pid_t child = fork();

			if (child == 0)
				rehearse(&data, next);
			if (child < 0)
				break;
			TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
		}
		if (*next < data.formats.count) {
			struct cursor text = data.formats.data[(*next)++].text;

			memset((u8 *)text.at, 0, cursor__left(&text));
			nr_erased++;
		}
	}
	munmap(next, sizeof(*next));
	return nr_erased;
}
