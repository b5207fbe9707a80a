#include "util/runtime/python/lines.h"

enum {
	CODE_UNIT = 2,
	NO_LINE_IN_3_10 = -128,
};

/* The forms of an entry from 3.11 on. Those below the first keep the line. */
enum location_form {
	FORM_ONE_LINE = 10, /* and the next two: they add 0, 1 or 2 */
	FORM_NO_COLUMNS = 13,
	FORM_LONG = 14,
	FORM_NO_LINE = 15,
};

static void add(python_lines *lines, u64 start, u32 number)
{
	if (!lines->count || vector__last(lines)->number != number)
		vector__push(lines, { .start = start, .number = number });
}

/* Each decoder returns the offset that it got to. To 3.9: how far on the next line starts. */
static u64 decode_increments(python_lines *lines, struct cursor in, u32 line)
{
	u64 offset = 0;

	add(lines, 0, line);
	while (cursor__left(&in)) {
		offset += cursor__u8(&in);
		line += (u32)(int8_t)cursor__u8(&in);
		add(lines, offset, line);
	}
	return offset;
}

/* 3.10: the length of each range, and its line. */
static u64 decode_ranges(python_lines *lines, struct cursor in, u32 line)
{
	u64 offset = 0;

	while (cursor__left(&in)) {
		u8 length = cursor__u8(&in);
		int8_t step = (int8_t)cursor__u8(&in);

		line += step == NO_LINE_IN_3_10 ? 0 : (u32)step;
		add(lines, offset, step == NO_LINE_IN_3_10 ? 0 : line);
		offset += length;
	}
	return offset;
}

/* Six bits to a byte, the lowest first. The lowest bit of all is the sign. */
static u32 signed_varint(struct cursor *in)
{
	u32 value = 0;

	for (u32 shift = 0, byte = 0x40; (byte & 0x40) && shift < 32; shift += 6) {
		byte = cursor__u8(in);
		value |= (byte & 0x3f) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: only an entry's first byte has the top bit set. */
static u64 decode_locations(python_lines *lines, struct cursor in, u32 line)
{
	u64 offset = 0;

	while (cursor__left(&in)) {
		u8 first = cursor__u8(&in), form = (first >> 3) & 0xf;

		if (!(first & 0x80))
			continue;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += signed_varint(&in);
		else if (form >= FORM_ONE_LINE && form != FORM_NO_LINE)
			line += form - FORM_ONE_LINE;
		add(lines, offset, form == FORM_NO_LINE || in.overrun ? 0 : line);
		offset += ((first & 7) + 1U) * CODE_UNIT;
	}
	return offset;
}

void python_lines__decode(python_lines *lines, struct cursor table, bool is_whole, u32 minor,
			  u32 first_line)
{
	u64 end = minor < 10	? decode_increments(lines, table, first_line)
		  : minor == 10 ? decode_ranges(lines, table, first_line)
				: decode_locations(lines, table, first_line);

	if (!is_whole || minor >= 10)
		add(lines, end, 0);
}

u32 python_lines__find(const python_lines *lines, u32 position, u32 minor, u32 first_line)
{
	size_t rank = vector__rank(lines, start, (u64)position * (minor == 10 ? CODE_UNIT : 1));

	/* A frame that is just starting is before its first instruction. */
	if ((s32)position < 0 && (s32)position >= -CODE_UNIT)
		return first_line;
	return rank ? lines->data[rank - 1].number : 0;
}
