/* A place in a file, for a breakpoint whose address is not known until the file is mapped. */
#pragma once

#include "util/data/format.h"

/* All zeroes is none. */
struct file_place {
	u64 inode, offset; /* of code */
	u64 distance;	   /* from there to what is watched, in memory */
	char name[64];	   /* how its name begins, without its folder, and with links followed */
};

struct file_place file_place__of(int fd, u64 offset);
/* Whether a map with this path could be of its file. */
bool file_place__is_in(const struct file_place *place, const char *path);

/* For user space, and where it cannot fire. */
struct perf_event_attr attr__of_code_breakpoint(void);
