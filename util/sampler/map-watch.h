/* Follows a process's maps without the kernel's help, by reading them again and again. */
#pragma once

#include "util/task/map-ids.h"

struct known_map {
	u64 start, end;
	u64 file_offset, inode;
};

/* All zeroes knows of no maps. */
struct map_watch {
	VECTOR(struct known_map) maps; /* ascending */
	u64 mapped_bytes;	       /* the size of the address space when they were read */
	u64 read_at_ns, reading_took_ns;
};

struct map_reporter {
	struct record_builder builder; /* its trailer names the thread to read through */
	struct map_ids *ids;
	bool data_maps;
};

/* Each appends records for the maps that are new. The first is cheap enough for every sample. */
void map_watch__keep_up(struct map_watch *watch, u64 mapped_bytes,
			const struct map_reporter *reporter);
void map_watch__cover(struct map_watch *watch, u64 address, const struct map_reporter *reporter);
void map_watch__exit(struct map_watch *watch);
