/*
 * Cheaper places than a function's entry and returns, for uprobes that only tell the time.
 *
 * On x86 the kernel emulates a push, a nop, and a direct jump or call. Any other instruction it
 * single-steps, which takes a second trap: in a virtual machine, several times the cost. So a probe
 * moves to such an instruction where only a few trivial ones lie between.
 */
#pragma once

#include "util/probe/function.h"

struct cheap_site {
	struct probe_site site;
	u8 condition; /* of the flags, under which it stands for the entry or a return */
	bool is_emulated;
	/*
	 * The stack pointer at the entry is this much above the present one, or the frame pointer.
	 */
	bool uses_frame_pointer;
	s32 frame_size;
};

/* All zeroes is empty. A call passes the entry once, and then at most one of the returns. */
struct cheap_sites {
	struct cheap_site entry;
	VECTOR(struct cheap_site) returns;
};

/* The function's own entry and returns, as they are. */
void cheap_sites__init(struct cheap_sites *sites, const struct probed_function *function);
/* Moves those that can be moved. */
void cheap_sites__improve(struct cheap_sites *sites, const struct probed_function *function);
void cheap_sites__exit(struct cheap_sites *sites);
