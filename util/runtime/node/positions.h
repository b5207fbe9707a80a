/* V8's tables that lead from an offset in code to a place in the source. */
#pragma once

#include "util/runtime/node/description.h"
#include "util/runtime/node/versions.h"

#define NO_SOURCE_OFFSET UINT32_MAX

struct source_position {
	u32 offset;   /* in the script, or NO_SOURCE_OFFSET */
	u32 inlining; /* the index of the inlined call that it lies in, plus 1 */
};

/* From this offset in the code on. */
struct code_position {
	u64 start;
	struct source_position source;
};

typedef VECTOR(struct code_position) code_positions;

struct source_position source_position__decode(u64 bits);
/* For any kind of code. They ascend. What a table that was cut short leaves out has no position. */
void code_positions__decode(code_positions *positions, const struct description *description,
			    const struct v8_build *build);
