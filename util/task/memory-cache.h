/*
 * Reads many small pieces of a thread's memory at one instant. Each read is a system call, so
 * memory is fetched in lines, which the pieces share. The library for --heap has it too, so it
 * allocates nothing.
 */
#pragma once

#include "util/base/types.h"

#include <sys/uio.h>

enum {
	MEMORY_LINE_SIZE = 1024,
	NR_MEMORY_LINES = 512,
};

/* All zeroes is empty. */
struct memory_cache {
	s32 tid;
	size_t nr_lines_used; /* since the last refresh */
	u64 line_numbers[NR_MEMORY_LINES];
	bool is_used[NR_MEMORY_LINES];
	u8 lines[NR_MEMORY_LINES][MEMORY_LINE_SIZE];

	/* Too large for the stack of a profiled thread. */
	struct iovec here[NR_MEMORY_LINES], there[NR_MEMORY_LINES];
	u64 *fetched[NR_MEMORY_LINES];
};

/* Begins a new instant. The lines that the last one used are likely to be needed again, and are
 * fetched in one call. */
void memory_cache__refresh(struct memory_cache *cache, s32 tid);
/* A failed read leaves zeroes. */
bool memory_cache__read(struct memory_cache *cache, u64 address, void *buffer, u32 size);
