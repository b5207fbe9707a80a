/* Gives maps that were read from /proc the build ids that the kernel's own records would have. */
#pragma once

#include "util/base/pool.h"
#include "util/data/records.h"

struct file_identity {
	u64 inode;
	u32 major, minor;
};

/* All zeroes is empty. Threads may share it. */
struct map_ids {
	pthread_mutex_t lock;
	MAP(struct file_identity, struct build_id) by_file;
};

/* Sets the build id of a map of code, opening each file only once, and names the vDSO. */
void map_ids__identify(struct map_ids *ids, struct map_record *map);
void map_ids__exit(struct map_ids *ids);
