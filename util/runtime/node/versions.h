/* What a build of V8 says about itself, and what prof knows about its version besides. */
#pragma once

#include "util/runtime/reading.h"
#include "util/symbol/elf.h"

enum {
	NR_OPERAND_SCALES = 3,
	LARGEST_WASM_CODE_OBJECT = 128,
};

/* Offsets in the C++ objects that keep WebAssembly's code. */
struct wasm_layout {
	u64 state;	  /* the address of the pointer to them all, or 0 */
	u32 modules;	  /* in that: the root of a tree */
	u32 bytes, codes; /* in a module. The second is a root too */
	u32 code_size, code_index, code_flags, tier_shift;
};

struct v8_build {
	bool is_known; /* else the rest is not set */
	struct v8_layout layout;
	struct wasm_layout wasm;
	u32 position_flags; /* how many bits an entry of a table of positions has below its offset
			     */
	u8 bytecode_sizes[NR_OPERAND_SCALES][UINT8_MAX + 1]; /* zeroes if the file does not tell */
};

/* False if the file holds no V8. */
bool v8_build__read(struct v8_build *build, const struct elf_file *file);
