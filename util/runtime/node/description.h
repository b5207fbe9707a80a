/* A description from walk.h, with its pieces put together. */
#pragma once

#include "util/base/cursor.h"
#include "util/base/strbuf.h"
#include "util/runtime/reading.h"

/* JavaScript's strings, and the positions in them, count UTF-16 units. */
typedef VECTOR(u16) utf16;

struct description_part {
	struct strbuf bytes; /* of a table */
	utf16 text;	     /* of a name or a source */
	bool is_cut;
	struct v8_piece first;
};

struct description {
	struct v8_description head;
	u64 inlined[V8_MOST_INLINED];
	struct description_part parts[NR_V8_PARTS];
};

/* Takes one that is all zeroes. False if the bytes are no description. */
bool description__decode(struct description *description, struct cursor in);
void description__exit(struct description *description);

static inline struct cursor description__table(const struct description *description,
					       enum v8_part part)
{
	return cursor__over(description->parts[part].bytes.data,
			    description->parts[part].bytes.count);
}

/* Appends characters as V8 stores them, in one byte each or in two. */
void utf16__add(utf16 *text, struct cursor in, bool is_wide);
void utf16__add_utf8(utf16 *text, struct cursor in);
const char *utf16__to_utf8(const utf16 *text, struct strbuf *out);
