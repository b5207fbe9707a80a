/*
 * The object for the functions of one language, whose frames are read from its runtime.
 *
 * A script frame is a function, a line and a tier. A callchain holds only numbers, so they are
 * packed into an address that no processor has, and a map record describes each function. The
 * encoding is in Documentation/file-format.md.
 */
#pragma once

#include "util/symbol/object.h"

/* A function's number in its language's object, and a line of its file. Line 0 is unknown. */
struct script_frame {
	u32 function;
	u32 line;
	enum script_tier tier;
};

struct script_function {
	const char *name;
	const char *file; /* "" if unknown */
	u32 first_line;
};

enum {
	SCRIPT_LINE_BITS = 20,
	SCRIPT_TIER_SHIFT = 41,
	SCRIPT_LANGUAGE_SHIFT = 44,
	SCRIPT_TAG_SHIFT = 48,
	SCRIPT_TAG = 0x5c5c,
	/* The highest function in the highest tier is none. Its lines are the causes of failure. */
	SCRIPT_FAILURE_FUNCTION = (1 << (SCRIPT_TIER_SHIFT - SCRIPT_LINE_BITS)) - 1,
	SCRIPT_FAILURE_TIER = (1 << (SCRIPT_LANGUAGE_SHIFT - SCRIPT_TIER_SHIFT)) - 1,
};

/* Why a sample that was in a runtime has no script frames. The numbers are in the file format. */
enum script_failure {
	SCRIPT_NO_FAILURE = 0,
	SCRIPT_NOT_YET_KNOWN = 1,   /* the process had just started, or was not yet recognized */
	SCRIPT_UNKNOWN_VERSION = 2, /* or an unknown build */
	SCRIPT_NOT_PERMITTED = 3,   /* Yama or a debugger forbids ptrace */
	SCRIPT_CHANGING = 4,	    /* its frames were being changed at that instant */
	SCRIPT_NOT_STOPPED = 5, /* an ordinary user's profile without a target, or not of time */
	SCRIPT_CODE_GONE =
		6, /* its process had ended, or had freed the code, when prof came to read it */
	/* It has its frames, but the innermost is compiled code at no known line. Not in files. */
	SCRIPT_NO_LINE,
	NR_SCRIPT_FAILURES,
};

static inline bool script_address__is(u64 address)
{
	return address >> SCRIPT_TAG_SHIFT == SCRIPT_TAG;
}

static inline u32 script_address__language(u64 address)
{
	return (address >> SCRIPT_LANGUAGE_SHIFT) % MAX_LANGUAGES;
}

static inline u32 script_address__function(u64 address)
{
	return (address >> SCRIPT_LINE_BITS) & SCRIPT_FAILURE_FUNCTION;
}

static inline enum script_tier script_address__tier(u64 address)
{
	return (address >> SCRIPT_TIER_SHIFT) & SCRIPT_FAILURE_TIER;
}

static inline u32 script_address__line(u64 address)
{
	return address % BIT(SCRIPT_LINE_BITS);
}

static inline u64 script_address__make(u32 language, struct script_frame frame)
{
	return (u64)SCRIPT_TAG << SCRIPT_TAG_SHIFT | (u64)language << SCRIPT_LANGUAGE_SHIFT |
	       (u64)frame.tier << SCRIPT_TIER_SHIFT | (u64)frame.function << SCRIPT_LINE_BITS |
	       (frame.line < BIT(SCRIPT_LINE_BITS) ? frame.line : 0);
}

/* What ends a chain, or stands in a trailer, in place of the frames. It needs no map record. */
static inline u64 script_address__of_failure(u32 language, enum script_failure cause)
{
	return script_address__make(language, (struct script_frame){
						      .function = SCRIPT_FAILURE_FUNCTION,
						      .line = cause,
						      .tier = (enum script_tier)SCRIPT_FAILURE_TIER,
					      });
}

static inline bool script_address__is_failure(u64 address)
{
	return script_address__is(address) &&
	       script_address__function(address) == SCRIPT_FAILURE_FUNCTION;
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
