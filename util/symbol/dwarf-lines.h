/*
 * Runs a unit's line program, as libdw cannot be used for this. It merges all of a unit's sequences
 * by address, including those of functions that the linker discarded. These start at address 0, so
 * a long one overlaps live code.
 */
#pragma once

#include "util/base/cursor.h"

struct line_row {
	u64 address;
	u32 file, line;
};

/* The code from a row's address up to `end` is on that row's line. */
struct line_range {
	struct line_row row;
	u64 end;
	u64 sequence_start;
};

typedef void line_range_visitor(void *context, const struct line_range *range);

/* `bytes` starts at the unit's part of .debug_line. Damage ends the ranges early. */
void line_program__run(struct cursor bytes, line_range_visitor *visit, void *context);
