#include "util/base/strbuf.h"

#include <stdarg.h>

void strbuf__printf(struct strbuf *buffer, const char *format, ...)
{
	for (size_t needed = 64;;) {
		char *end = vector__spare(buffer, needed);
		size_t room = buffer->capacity - buffer->count;
		va_list arguments;

		va_start(arguments, format);
		int length = vsnprintf(end, room, format, arguments);
		va_end(arguments);

		needed = length < 0 ? 0 : (size_t)length;
		if (needed < room) {
			buffer->count += needed;
			return;
		}
	}
}

void strbuf__join(struct strbuf *buffer, const char *separator, const char *item)
{
	if (buffer->count)
		strbuf__puts(buffer, separator);
	strbuf__puts(buffer, item);
}

char *strbuf__take(struct strbuf *buffer)
{
	char *text = strbuf__str(buffer);

	*buffer = (struct strbuf){ 0 };
	return text;
}

void strbuf__flush(struct strbuf *buffer, FILE *out)
{
	if (buffer->count)
		fwrite(buffer->data, 1, buffer->count, out);
	buffer->count = 0;
}
