#include "util/ui/json.h"

#include "util/base/text.h"

json_t *json__text(const char *text)
{
	AUTO_FREE char *printable = text__printable(text);

	return json_string_nocheck(printable);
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

void json__print_line(FILE *out, json_t *value)
{
	SCOPED(strbuf) line = { 0 };

	json__append(&line, value);
	strbuf__putc(&line, '\n');
	strbuf__flush(&line, out);
}
