/* For runtimes that put script frames among native ones. */
#pragma once

#include "util/data/sample.h"
#include "util/machine/space.h"

enum {
	/* Leaves room in a record for the kernel's frames. */
	MOST_MERGED_FRAMES = LONGEST_MADE_UP_CHAIN - 300
};

/* The linker's name for the function at an address in a file's span, or NULL. Takes the lock. */
const char *span__symbol_at(const struct span *span, u64 address);
