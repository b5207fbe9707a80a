/* Follows a process's maps without the kernel's help, by reading them again and again. */
#pragma once

#include "util/data/sample.h"
#include "util/task/map-ids.h"

struct known_map {
	u64 start, end;
	u64 file_offset, inode;
	u64 header;	 /* where the start of its file is mapped, or 0 */
	u64 fingerprint; /* of the bytes there, which include the build id */
	bool is_checked; /* for the present sample */
};

typedef VECTOR(struct known_map) known_maps;

/* All zeroes knows of no maps. */
struct map_watch {
	known_maps maps;  /* ascending */
	u64 mapped_bytes; /* the size of the address space when they were read */
	u64 read_at_ns, reading_took_ns, nr_reads;
	u64 vdso_end;
	bool has_lost_library; /* at the last read, so another may soon take its place */
};

struct map_reporter {
	struct record_builder builder; /* its trailer names the thread to read through */
	struct map_ids *ids;
	bool data_maps;
};

/*
 * Appends records for new maps, and makes sure that no file that the sample points into has been
 * replaced by another. The thread must still be stopped.
 */
void map_watch__cover(struct map_watch *watch, const struct sample *sample, u64 mapped_bytes,
		      const struct map_reporter *reporter);
/* The end of the process's vDSO, or 0 if it has none. It may append records too. */
u64 map_watch__vdso_end(struct map_watch *watch, const struct map_reporter *reporter);
void map_watch__exit(struct map_watch *watch);
