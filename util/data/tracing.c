#include "util/data/tracing.h"

#define MAGIC "\x17\x08\x44tracing"
#define VERSION "0.6"

static void put_name(struct strbuf *out, const char *name)
{
	strbuf__add(out, name, strlen(name) + 1);
}

static void put_text(struct strbuf *out, struct cursor text)
{
	strbuf__add_u64(out, cursor__left(&text));
	strbuf__add(out, text.at, cursor__left(&text));
}

void tracing_data__encode(const struct tracing_data *data, struct strbuf *out)
{
	strbuf__puts(out, MAGIC);
	put_name(out, VERSION);
	strbuf__putc(out, 0); /* little-endian */
	strbuf__putc(out, (char)data->long_size);
	strbuf__add_u32(out, (u32)getpagesize());
	put_name(out, "header_page");
	put_text(out, data->header_page);
	put_name(out, "header_event");
	put_text(out, data->header_event);
	strbuf__add_u32(out, 0); /* ftrace's own formats */

	/* A system may be listed more than once, so each format gets an entry. */
	strbuf__add_u32(out, (u32)data->formats.count);
	vector__for_each(format, &data->formats) {
		put_name(out, format->system);
		strbuf__add_u32(out, 1);
		put_text(out, format->text);
	}
	strbuf__add_u32(out, 0); /* kernel symbols */
	strbuf__add_u32(out, 0); /* printk formats */
	strbuf__add_u64(out, 0); /* command lines */
}

static struct cursor take_text(struct cursor *in)
{
	return cursor__split(in, cursor__u64(in));
}

static void take_formats(struct tracing_data *data, struct cursor *in, const char *system)
{
	for_each_counted(in) {
		struct cursor text = take_text(in);

		if (cursor__left(&text))
			vector__push(&data->formats, { .system = system, .text = text });
	}
}

bool tracing_data__decode(struct tracing_data *data, const struct strbuf *bytes)
{
	struct cursor in = cursor__over(bytes->data, bytes->count);
	const void *magic = cursor__bytes(&in, strlen(MAGIC));

	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
		return false;
	cursor__str(&in); /* the version */
	cursor__u8(&in);  /* the byte order, which is the file's */
	data->long_size = cursor__u8(&in);
	cursor__u32(&in); /* the page size */
	cursor__str(&in);
	data->header_page = take_text(&in);
	cursor__str(&in);
	data->header_event = take_text(&in);
	take_formats(data, &in, "ftrace");
	for_each_counted(&in)
		take_formats(data, &in, cursor__str(&in));
	return !in.overrun;
}

void tracing_data__exit(struct tracing_data *data)
{
	vector__free(&data->formats);
}
