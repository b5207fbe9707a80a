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
 * Digits are computed eight at a time, in the bytes of a u64, with the first digit in the lowest.
 * Whole words are stored, from left to right, so each overwrites the last one's excess.
 */
enum {
	WIDEST_NUMBER = 32,
	WORD_DIGITS = 8,
	WORD_LIMIT = 100000000
};

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline u64 decimal_pair(u32 value)
{
	static const char pairs[] = "0001020304050607080910111213141516171819"
				    "2021222324252627282930313233343536373839"
				    "4041424344454647484950515253545556575859"
				    "6061626364656667686970717273747576777879"
				    "8081828384858687888990919293949596979899";
	u16 pair;

	memcpy(&pair, pairs + value * sizeof(pair), sizeof(pair));
	return le16toh(pair);
}

static inline u64 decimal_half(u32 value)
{
	return decimal_pair(value / 100) | decimal_pair(value % 100) << 16;
}

static inline u64 decimal_word(u64 value)
{
	if (value < 10000)
		return (u32)EACH_BYTE('0') | decimal_half((u32)value) << 32;

	u32 low = (u32)(value % WORD_LIMIT);

	return decimal_half(low / 10000) | decimal_half(low % 10000) << 32;
}

static inline u64 hex_word(u32 value)
{
	u64 nibbles = (value | (u64)value << 16) & 0x0000ffff0000ffff;

	nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
	nibbles = __builtin_bswap64((nibbles | nibbles << 4) & EACH_BYTE(0xf));
	return nibbles + EACH_BYTE('0') +
	       ((nibbles + EACH_BYTE(6)) >> 4 & EACH_BYTE(1)) * ('a' - '9' - 1);
}

/* The last `count` digits of a word, from one to eight. */
static inline char *put_word(char *at, u64 word, size_t count)
{
	word = htole64(word >> 8 * (WORD_DIGITS - count));
	memcpy(at, &word, sizeof(word));
	return at + count;
}

/* The last `count` digits of a number, given its last word. */
static inline __attribute__((always_inline)) void put_decimal(char *at, u64 value, u64 last,
							      size_t count)
{
	if (count > 2 * WORD_DIGITS)
		at = put_word(at, decimal_word(value / WORD_LIMIT / WORD_LIMIT),
			      count - 2 * WORD_DIGITS);
	if (count > WORD_DIGITS)
		at = put_word(at, decimal_word(value / WORD_LIMIT),
			      MIN(count - WORD_DIGITS, WORD_DIGITS));
	put_word(at, last, MIN(count, WORD_DIGITS));
}

static inline size_t count_digits(u64 value)
{
	static const u64 powers[] = { 1e0,  1e1,  1e2,	1e3,  1e4,  1e5,  1e6,	1e7,  1e8,  1e9,
				      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19 };
	size_t at_least = (size_t)(64 - __builtin_clzll(value | 1)) * 1233 >> 12; /* log10(2) */

	return at_least + ((value | 1) >= powers[at_least]);
}

/* Appends a field full of padding, and returns where its last `length` bytes start. */
static inline char *add_field(struct strbuf *buffer, size_t length, size_t width, char padding)
{
	memset(vector__spare(buffer, WIDEST_NUMBER + WORD_DIGITS), padding, WIDEST_NUMBER);
	buffer->count += MAX(length, MIN(width, WIDEST_NUMBER));
	return buffer->data + buffer->count - length;
}

void strbuf__decimal(struct strbuf *buffer, s64 value, size_t width, char padding)
{
	u64 magnitude = value < 0 ? -(u64)value : (u64)value;
	size_t count = count_digits(magnitude);
	char *at = add_field(buffer, count + (value < 0), width, padding);

	*at = '-';
	put_decimal(at + (value < 0), magnitude, decimal_word(magnitude), count);
}

void strbuf__hex(struct strbuf *buffer, u64 value, size_t width)
{
	size_t count = (size_t)(67 - __builtin_clzll(value | 1)) / 4;
	char *at = add_field(buffer, count, width, ' ');

	if (count > WORD_DIGITS)
		at = put_word(at, hex_word((u32)(value >> 32)), count - WORD_DIGITS);
	put_word(at, hex_word((u32)value), MIN(count, WORD_DIGITS));
}

void strbuf__fixed_point(struct strbuf *buffer, u64 value, size_t decimals, size_t width)
{
	size_t count = MAX(count_digits(value), decimals + 1);
	char *at = add_field(buffer, count + 1, width, ' '), *point = at + count - decimals;
	u64 last = decimal_word(value);

	put_decimal(at, value, last, count);
	*point = '.';
	put_decimal(point + 1, value, last, decimals);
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
