/*
 * The files in which a runtime announces the code that it generates: a perf map in /tmp, and a
 * jitdump. Anyone can write to /tmp, so a file counts only if it is no link and has the right
 * owner. Pids get reused, so what a map held before its process began does not count either.
 */
#pragma once

#include "util/data/records.h"
#include "util/symbol/jitdump.h"

struct jit_file {
	FILE *stream;
	off_t offset; /* how far it had been read when it was closed for lack of descriptors */
	char *name;   /* within `folder`, or a whole path */
};

/* The lines of a map from `offset` on were written after `since_ns`. */
struct map_growth {
	u64 offset;
	u64 since_ns;
};

/* All zeroes is a process of which nothing is known. */
struct jit_files {
	struct jit_file map, dump;
	bool has_folder;
	int folder; /* the process's own /tmp, if that is not prof's */
	bool has_owner;
	uid_t owner;
	u64 not_before_ns; /* by the wall clock: a map that was last written earlier is stale */
	struct {
		off_t size;
		u32 end_hash;
	} stale; /* what an earlier process left in the map, which this one may append to */
	struct jitdump dump_reader;
	VECTOR(struct map_growth) growth;
	struct map_growth last_look; /* the map's size, and when it had that */
};

/* A runtime announces its jitdump by mapping it. */
bool jit_files__is_dump(const char *path);
void jit_files__note_dump(struct jit_files *files, const char *path);

/*
 * While the process runs: these see through its mount and pid namespaces. If it has already gone,
 * `usual_start_ns` stands for when it began.
 */
void jit_files__hold_folder(struct jit_files *files, s32 pid, u64 usual_start_ns);
void jit_files__hold_dump(struct jit_files *files, const struct map_record *map);

/* A map gives no times, so its size is noted again and again while the process runs. */
void jit_files__note_growth(struct jit_files *files, u64 now_ns);

/* Sets where to look for the files of a process that could not be held. */
void jit_files__expect(struct jit_files *files, s32 pid);
/*
 * Adds the loads that are new since the last call. If the process was never held, its files are
 * trusted when they belong to root, to this user, or to `trusted`.
 */
void jit_files__read(struct jit_files *files, const char *symfs, uid_t trusted,
		     struct jit_code *code);
/* Copies the start of the first name in the map, and reads no loads. */
void jit_files__peek(struct jit_files *files, char *name, size_t size);

/* Each removes a file only if it is the process's own. */
void jit_files__remove_map(const struct jit_files *files);
void jit_files__remove_beside_map(const struct jit_files *files, const char *prefix,
				  const char *extension);
/* Leaves it ready for the next process of that pid. */
void jit_files__exit(struct jit_files *files);
