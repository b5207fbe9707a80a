/* Reads running threads from outside, as a debugger would. It needs the right to trace them. */
#pragma once

#include "util/data/sample.h"

/* Returns how many bytes it got, which may be fewer than asked. */
size_t thread_memory__read(s32 tid, u64 address, void *buffer, size_t size);

/* The most stack that fits into a sample of prof's own making. */
enum {
	LARGEST_READ_STACK = 64000
};

/* Gives a sample the thread's stack from `sp` up, read into `buffer`. */
void thread_memory__add_stack(struct sample *sample, u64 sp, struct strbuf *buffer);
