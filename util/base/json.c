#include "util/base/json.h"

#include "util/base/text.h"

json_t *json__text(const char *text)
{
	AUTO_FREE char *printable = text__printable(text);

	return json_string_nocheck(printable);
}

json_t *json__id(s32 id)
{
	return id < 0 ? json_null() : json_integer(id);
}

void json__append_printable(struct strbuf *out, const char *text)
{
	if (strpbrk(text, "\"\\")) {
		json__append(out, json_string_nocheck(text));
		return;
	}
	strbuf__putc(out, '"');
	strbuf__puts(out, text);
	strbuf__putc(out, '"');
}

static int add_to_buffer(const char *bytes, size_t size, void *out)
{
	strbuf__add(out, bytes, size);
	return 0;
}

void json__append(struct strbuf *out, json_t *value)
{
	json_dump_callback(value, add_to_buffer, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
	json_decref(value);
}

void json__append_open(struct strbuf *out, json_t *object)
{
	json__append(out, object);
	out->count--;
}

void json_list__flush(struct json_list *list, const char *key, struct strbuf *out)
{
	strbuf__printf(out, ",\"%s\":[", key);
	strbuf__add(out, list->text.data, list->text.count);
	strbuf__putc(out, ']');
	list->text.count = 0;
}

void json_list__exit(struct json_list *list)
{
	strbuf__exit(&list->text);
}
