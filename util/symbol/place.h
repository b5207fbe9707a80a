/* What is known about one address in an object. Its strings live as long as the object. */
#pragma once

#include "util/base/vector.h"
#include "util/symbol/demangle.h"

struct source_line {
	const char *file; /* NULL if unknown */
	u32 number;
};

/* A call that the compiler replaced by the function's body. */
struct inlined_call {
	const char *function;
	u32 first_line; /* of that function; 0 if unknown */
	struct source_line call;
	const struct inlined_call *outer; /* NULL if the caller is the symbol itself */
};

/* How a runtime ran a script's function. The numbers are in the file format. */
enum script_tier {
	TIER_UNKNOWN = 0,
	TIER_INTERPRETED = 1,
	TIER_BASELINE = 2,  /* V8's Sparkplug and Liftoff, HotSpot's C1 */
	TIER_MIDDLE = 3,    /* V8's Maglev */
	TIER_OPTIMIZED = 4, /* V8's TurboFan, HotSpot's C2 */
	TIER_INLINED = 5,   /* into the frame that follows */
	TIER_STUB = 6,	    /* code that the runtime generates for its own use */
	NR_TIERS,
};

/* A function's other names lie one after another, and an empty one ends them. NULL is none. */
#define aliases__for_each(alias, aliases) \
	for (const char *alias = (aliases); alias && *alias; alias += strlen(alias) + 1)

struct place {
	u64 offset; /* given: in the file, or the address itself for kernel and JIT code */
	u64 load;   /* given, for JIT code: see object__load_at() */
	u32 tag;    /* the caller's own */

	u64 address;	    /* as the object's symbols and debug info count */
	u64 start, end;	    /* of the function; equal if unknown */
	const char *symbol; /* the linker's name for it; NULL if unknown */
	const char *name;   /* the name to show; NULL if unknown */
	enum symbol_language language;
	const char *aliases;	       /* the linker's other names for it */
	struct source_line definition; /* where the function starts; only a script's has a file */
	enum script_tier tier;
	struct source_line line;
	const struct inlined_call *inlined; /* the innermost */
};

typedef VECTOR(struct place) place_vector;

/* What to find out besides the function. Each takes more time. */
enum place_detail {
	DETAIL_INLINES = 1,
	DETAIL_LINES = 2,
	DETAIL_ALIASES =
		4, /* they also come as they would be shown, for matching what users type */
	DETAIL_TIERS = 8,
};
