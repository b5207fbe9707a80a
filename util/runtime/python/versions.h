/* Tells which CPython an ELF file is, and how that lays out its structures. */
#pragma once

#include "util/runtime/reading.h"
#include "util/symbol/elf.h"

/* Addresses are the file's own. */
struct python_build {
	u32 minor;		  /* 0 if this is a version or build that prof does not know */
	u64 eval_start, eval_end; /* the function that runs bytecode */
	struct python_layout layout;
};

/* False if the file holds no CPython. */
bool python_build__read(struct python_build *build, const struct elf_file *file);
