/* What a build of V8 says about itself, and what prof knows about its version besides. */
#pragma once

#include "util/runtime/reading.h"
#include "util/symbol/elf.h"

enum {
	NR_OPERAND_SCALES = 3,
};

struct v8_build {
	bool is_known; /* else the rest is not set */
	struct v8_layout layout;
	u32 position_flags; /* how many bits an entry of a table of positions has below its offset
			     */
	u8 bytecode_sizes[NR_OPERAND_SCALES][UINT8_MAX + 1]; /* zeroes if the file does not tell */
};

/* False if the file holds no V8. */
bool v8_build__read(struct v8_build *build, const struct elf_file *file);
