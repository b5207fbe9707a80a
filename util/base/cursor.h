/*
 * The one way to read bytes from outside. A read past the end yields zeroes and sets `overrun`,
 * which stays set, so a parser reads all its fields and checks once.
 */
#pragma once

#include "util/base/types.h"

struct cursor {
	const u8 *at, *end;
	bool overrun;
};

static inline struct cursor cursor__over(const void *bytes, size_t size)
{
	const u8 *start = bytes ? bytes : "";

	return (struct cursor){ .at = start, .end = start + size };
}

static inline size_t cursor__left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline void cursor__fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->overrun = true;
}

/* Steps over `count` items and returns the first, or NULL if they are not all there. */
static inline const void *cursor__array(struct cursor *cursor, u64 count, size_t item_size)
{
	const u8 *start = cursor->at;

	if (unlikely(count > cursor__left(cursor) / item_size)) {
		cursor__fail(cursor);
		return NULL;
	}
	cursor->at += count * item_size;
	return start;
}

static inline const void *cursor__bytes(struct cursor *cursor, u64 size)
{
	return cursor__array(cursor, size, 1);
}

/* Steps over `size` bytes and returns a cursor for them alone. */
static inline struct cursor cursor__split(struct cursor *cursor, u64 size)
{
	const void *bytes = cursor__bytes(cursor, size);

	return cursor__over(bytes, bytes ? size : 0);
}

static inline void cursor__copy(struct cursor *cursor, void *out, size_t size)
{
	const void *bytes = cursor__bytes(cursor, size);

	if (bytes)
		memcpy(out, bytes, size);
	else
		memset(out, 0, size);
}

#define DEFINE_CURSOR_READ(type)                                 \
	static inline type cursor__##type(struct cursor *cursor) \
	{                                                        \
		type value;                                      \
		cursor__copy(cursor, &value, sizeof(value));     \
		return value;                                    \
	}

DEFINE_CURSOR_READ(u8)
DEFINE_CURSOR_READ(u16)
DEFINE_CURSOR_READ(u32)
DEFINE_CURSOR_READ(u64)
DEFINE_CURSOR_READ(s32)

/* Steps over `offset` bytes of a copy. */
static inline struct cursor cursor__from(struct cursor cursor, u64 offset)
{
	cursor__bytes(&cursor, offset);
	return cursor;
}

/* A number of 4 or 8 bytes. */
static inline u64 cursor__word(struct cursor *cursor, size_t size)
{
	return size == sizeof(u64) ? cursor__u64(cursor) : cursor__u32(cursor);
}

/* LEB128: seven bits a byte, lowest first. */
static inline u64 cursor__leb(struct cursor *cursor, bool is_signed)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		u8 byte = cursor__u8(cursor);

		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && (byte & 0x40) ? value | UINT64_MAX << 7 << shift
							  : value;
	}
	cursor__fail(cursor);
	return 0;
}

/* Steps over a NUL-terminated string. Returns "" if there is none. */
static inline const char *cursor__str(struct cursor *cursor)
{
	size_t length = strnlen((const char *)cursor->at, cursor__left(cursor));
	const char *text = cursor__bytes(cursor, length + 1);

	return text ? text : "";
}

/* Takes a count, and repeats that often or until the input runs out. */
#define for_each_counted(in) for (u32 left_ = cursor__u32(in); left_ && !(in)->overrun; left_--)
