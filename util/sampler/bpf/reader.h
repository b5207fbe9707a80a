/* What reader.bpf.c and its loader agree on. */
#pragma once

#include "util/runtime/reading.h"

struct reader_settings {
	u64 namespace_device, namespace_inode; /* prof's pid namespace; 0 for the first one */
	u32 most_frames;
	u32 copied_size; /* a stack is read if it is larger than this; 0 if none are */
	u32 largest_stack;
	u32 may_skip; /* samples, as the next can take over their period */
};

enum walk_owner {
	WALK_OF_SAMPLE,
	WALK_OF_WAIT,
	NR_WALK_OWNERS
};

enum {
	MOST_PROCESSES = 32768
};
