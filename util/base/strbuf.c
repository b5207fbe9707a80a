#include "util/base/strbuf.h"

#include <endian.h>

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

/*
 * A number is written backward from the middle of a field that is full of padding. Copying a fixed
 * number of bytes from there is much faster than copying just the right number.
 */
enum {
	WIDEST_NUMBER = 32
};

struct number_field {
	char bytes[2 * WIDEST_NUMBER];
};

static inline char *number_field__init(struct number_field *field, char padding)
{
	memset(field->bytes, padding, sizeof(field->bytes));
	return field->bytes + WIDEST_NUMBER;
}

static inline void add_number(struct strbuf *buffer, const struct number_field *field,
			      const char *start, size_t width)
{
	const char *end = field->bytes + WIDEST_NUMBER;
	size_t length = MAX((size_t)(end - start), MIN(width, WIDEST_NUMBER));

	memcpy(vector__spare(buffer, WIDEST_NUMBER), end - length, WIDEST_NUMBER);
	buffer->count += length;
}

void strbuf__decimal(struct strbuf *buffer, s64 value, size_t width, char padding)
{
	struct number_field field;
	char *start = number_field__init(&field, padding);
	u64 magnitude = value < 0 ? -(u64)value : (u64)value;

	do
		*--start = (char)('0' + magnitude % 10);
	while (magnitude /= 10);
	if (value < 0)
		*--start = '-';
	add_number(buffer, &field, start, width);
}

/* The eight digits of a word, made side by side in the bytes of another. */
static u64 hex_digits(u32 word)
{
	u64 nibbles = (word | (u64)word << 16) & 0x0000ffff0000ffff;

	nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
	nibbles = (nibbles | nibbles << 4) & 0x0f0f0f0f0f0f0f0f;
	return htobe64(nibbles + 0x3030303030303030 +
		       ((nibbles + 0x0606060606060606) >> 4 & 0x0101010101010101) *
			       ('a' - '9' - 1));
}

void strbuf__hex(struct strbuf *buffer, u64 value, size_t width)
{
	struct number_field field;
	char *end = number_field__init(&field, ' '),
	     *start = end - (67 - __builtin_clzll(value | 1)) / 4;
	u64 digits[] = { hex_digits((u32)(value >> 32)), hex_digits((u32)value) };

	memcpy(end - sizeof(digits), digits, sizeof(digits));
	memset(start - sizeof(digits), ' ', sizeof(digits));
	add_number(buffer, &field, start, width);
}

void strbuf__fixed_point(struct strbuf *buffer, u64 value, size_t decimals, size_t width)
{
	struct number_field field;
	char *start = number_field__init(&field, ' ');

	for (size_t i = 0; i < decimals; i++, value /= 10)
		*--start = (char)('0' + value % 10);
	*--start = '.';
	do
		*--start = (char)('0' + value % 10);
	while (value /= 10);
	add_number(buffer, &field, start, width);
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
