#include "util/event/formats.h"

#include "util/data/tracing.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <traceevent/event-parse.h>

enum {
	PAYLOAD_PADDING =
		256, /* conversions such as %pI6 read a fixed size, whatever the field's */
	MOST_DAMAGED_FORMATS = 4,
	LONGEST_REHEARSAL_US = 250000
};

struct formats {
	struct tep_handle *tep;
	struct trace_seq text;
	struct strbuf padded;
};

static struct formats *create(const struct tracing_data *data)
{
	struct formats *formats = NEW(struct formats);

	tep_set_loglevel(TEP_LOG_NONE);
	formats->tep = tep_alloc();
	trace_seq_init(&formats->text);
	tep_set_long_size(formats->tep, data->long_size);
	tep_set_flag(formats->tep, TEP_NSEC_OUTPUT);
	return formats;
}

struct formats *formats__new(const struct header *header)
{
	SCOPED(tracing_data) data = { 0 };

	tracing_data__decode(&data, &header->tracing_data);

	struct formats *formats = create(&data);

	vector__for_each(format, &data.formats)
		if (*format->text.at)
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

static void print_payload(struct formats *formats, const void *payload, size_t size, s32 cpu)
{
	/* A string that lacks its NUL then ends with the payload. */
	formats->padded.count = 0;
	strbuf__add(&formats->padded, payload, size);
	strbuf__fill(&formats->padded, 0, PAYLOAD_PADDING);

	struct tep_record record = { .data = formats->padded.data, .size = (int)size, .cpu = cpu };

	trace_seq_reset(&formats->text);
	tep_print_event(formats->tep, &formats->text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&formats->text);
}

void formats__print(struct formats *formats, const struct sample *sample, struct strbuf *out)
{
	const struct tep_event *format = format_of(formats, sample->event);

	if (!format || !is_sound(format, sample))
		return;
	print_payload(formats, sample->raw, sample->raw_size, sample->cpu);
	text__append_printable(out, formats->text.buffer);
}

/* libtraceevent finds every payload's format by these, and believes their offsets too. */
static bool has_sound_common_fields(struct tep_event *format)
{
	const struct tep_format_field *type = tep_find_common_field(format, "common_type");

	for (const struct tep_format_field *field = format->format.common_fields; field;
	     field = field->next)
		if ((u64)(u32)field->offset + (u32)field->size > PAYLOAD_PADDING)
			return false;
	return type && type->offset == 0 && type->size == sizeof(u16);
}

static void give_up(int signal_number)
{
	_exit(EXIT_FAILURE);
}

/* In a child: parses and prints the formats from `*next` on, which it leaves at one that fails. */
static _Noreturn void rehearse(const struct tracing_data *data, volatile size_t *next)
{
	static const int fatal[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGPROF };
	struct formats *formats = create(data);
	u16 payload[4 * KIB] = { 0 };

	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	array__for_each(signal_number, fatal)
		signal(*signal_number, give_up);
	for (; *next < data->formats.count; ++*next) {
		typeof(data->formats.data) source = &data->formats.data[*next];
		struct tep_event *format = NULL;

		setitimer(ITIMER_PROF,
			  &(struct itimerval){ .it_value.tv_usec = LONGEST_REHEARSAL_US }, NULL);
		tep_parse_format(formats->tep, &format, (const char *)source->text.at,
				 cursor__left(&source->text), source->system);
		if (!format || !has_sound_common_fields(format))
			break;
		payload[0] = (u16)format->id;
		print_payload(formats, payload, sizeof(payload), 0);
		if (formats->text.len > MAX_RECORD_SIZE)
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
