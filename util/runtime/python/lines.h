/* A code object's table of lines, in the three formats that CPython has had. */
#pragma once

#include "util/base/cursor.h"
#include "util/base/vector.h"

/* From the bytecode at this offset on. Line 0 is none. */
struct python_line {
	u64 start;
	u32 number;
};

typedef VECTOR(struct python_line) python_lines;

/* If the table was cut short, what lies beyond it has no line. */
void python_lines__decode(python_lines *lines, struct cursor table, bool is_whole, u32 minor,
			  u32 first_line);
/* `position` is as a frame of that version has it. */
u32 python_lines__find(const python_lines *lines, u32 position, u32 minor, u32 first_line);
