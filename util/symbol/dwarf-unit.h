/* Finds the inlined calls and the source lines of addresses within one unit of DWARF. */
#pragma once

#include "util/base/interner.h"
#include "util/symbol/dwarf-lines.h"
#include "util/symbol/place.h"
#include "util/symbol/search.h"

#include <elfutils/libdw.h>

/* The strings that places point to, for one libdw handle. Only `options` needs setting. */
struct dwarf_names {
	const struct symbol_options *options;
	struct interner symbols;
	VECTOR(const char *) shown; /* by symbol */
	struct interner paths;
	struct arena arena;
};

void dwarf_names__exit(struct dwarf_names *names);

/* From the lowest of a file's sections of code to the end of the highest. */
struct code_bounds {
	u64 start, end;
};

/* What a linker discards keeps its debug info, with a start of 0, -1 or a small offset. */
static inline bool code_bounds__is_live(const struct code_bounds *code, u64 start)
{
	return start && start >= code->start && start < code->end;
}

struct dwarf_hit {
	u64 address, unit;
	struct place *place;
	const void *function; /* the entry that holds it, once that is known */
};

typedef VECTOR(struct dwarf_hit) dwarf_hits;

struct dwarf_unit {
	Dwarf_Die top;
	dwarf_hits hits; /* ascending, and borrowed */
	struct code_bounds code;
	enum place_detail details;
	struct dwarf_names *names;
	struct arena *calls;
	struct line_table lines;
	VECTOR(const char *) paths; /* by the table's files, once they are needed */
};

/* Reads the unit's list of source files. Without that, nothing gets a line. */
void dwarf_unit__open_lines(struct dwarf_unit *unit, const struct dwarf_image *image);
/* The whole path of one of those files, or NULL. It lives as long as the names. */
const char *dwarf_unit__path(struct dwarf_unit *unit, u64 file);
void dwarf_unit__exit(struct dwarf_unit *unit);

/* `entries` is the unit's top entry or, if that is a skeleton, its split one with its `base`. */
void dwarf_unit__find_inlines(struct dwarf_unit *unit, Dwarf_Die *entries, u64 base);
void dwarf_unit__find_lines(struct dwarf_unit *unit);

/* Its arguments are as for dwarf_unit__find_inlines(). Returns whether to go on. */
typedef bool unit_visitor(void *context, struct dwarf_unit *unit, Dwarf_Die *entries, u64 base);

struct debug_info;

/* With DETAIL_LINES each has its lines open, and with DETAIL_INLINES its split part. */
void debug_info__for_each_unit(struct debug_info *info, enum place_detail details,
			       unit_visitor *visit, void *context);
