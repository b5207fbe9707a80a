/*
 * The object for the functions of one language, whose frames are read from its runtime.
 *
 * A script frame is a function and a line. A callchain holds only numbers, so the two are packed
 * into an address that no processor has, and a map record describes each function. The encoding is
 * in Documentation/file-format.md.
 */
#pragma once

#include "util/symbol/object.h"

/* A function's number in its language's object, and a line of its file. Line 0 is unknown. */
struct script_frame {
	u32 function;
	u32 line;
};

struct script_function {
	const char *name;
	const char *file; /* "" if unknown */
	u32 first_line;
};

enum {
	SCRIPT_LINE_BITS = 20,
	SCRIPT_LANGUAGE_SHIFT = 44,
	SCRIPT_TAG_SHIFT = 48,
	SCRIPT_TAG = 0x5c5c,
};

static inline bool script_address__is(u64 address)
{
	return address >> SCRIPT_TAG_SHIFT == SCRIPT_TAG;
}

static inline u32 script_address__language(u64 address)
{
	return (address >> SCRIPT_LANGUAGE_SHIFT) % MAX_LANGUAGES;
}

/* The number of a function, which is added if it is new; NO_ID if there are too many. Takes the
 * lock. */
u32 script_object__intern(struct object *object, const struct script_function *function);
u64 script_object__address(const struct object *object, struct script_frame frame);

/* Sets the range, path and other fields of the map record for the function at `map->start`. */
void script_object__describe(const struct object *object, struct map_record *map,
			     struct strbuf *path);
/* The reverse. Returns the object of the function's language. */
struct object *object_set__add_script_function(struct object_set *set,
					       const struct map_record *map);
