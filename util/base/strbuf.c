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

static void add_digits(struct strbuf *buffer, const char *start, const char *end, size_t width,
		       char padding)
{
	size_t length = (size_t)(end - start), padded = MAX(length, width);
	char *out = vector__extend(buffer, padded);

	memset(out, padding, padded - length);
	memcpy(out + padded - length, start, length);
}

void strbuf__decimal(struct strbuf *buffer, s64 value, size_t width, char padding)
{
	char digits[24], *end = digits + sizeof(digits), *start = end;
	u64 magnitude = value < 0 ? -(u64)value : (u64)value;

	do
		*--start = (char)('0' + magnitude % 10);
	while (magnitude /= 10);
	if (value < 0)
		*--start = '-';
	add_digits(buffer, start, end, width, padding);
}

void strbuf__hex(struct strbuf *buffer, u64 value, size_t width)
{
	char digits[16], *end = digits + sizeof(digits), *start = end;

	do
		*--start = "0123456789abcdef"[value & 15];
	while (value >>= 4);
	add_digits(buffer, start, end, width, ' ');
}

void strbuf__duration(struct strbuf *buffer, u64 ns, u64 unit_ns, size_t decimals, size_t width)
{
	u64 step_ns = unit_ns;

	for (size_t i = 0; i < decimals; i++)
		step_ns /= 10;
	strbuf__decimal(buffer, (s64)(ns / unit_ns), width - MIN(width, decimals + 1), ' ');
	strbuf__putc(buffer, '.');
	strbuf__decimal(buffer, (s64)(ns % unit_ns / step_ns), decimals, '0');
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
