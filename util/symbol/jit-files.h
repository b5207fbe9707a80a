/*
 * The files in which a runtime announces the code that it generates: a perf map in /tmp, and a
 * jitdump. Anyone can write to /tmp, so a file counts only if it is no link and has the right
 * owner.
 */
#pragma once

#include "util/data/records.h"
#include "util/symbol/jitdump.h"

struct jit_file {
	FILE *stream;
	char *name; /* within `folder`, or a whole path */
};

/* All zeroes is a process of which nothing is known. */
struct jit_files {
	struct jit_file map, dump;
	bool has_folder;
	int folder; /* the process's own /tmp */
	bool has_owner;
	uid_t owner;
	struct jitdump dump_reader;
};

/* A runtime announces its jitdump by mapping it. */
bool jit_files__is_dump(const char *path);
void jit_files__note_dump(struct jit_files *files, const char *path);

/* While the process runs: these see through its mount and pid namespaces. */
void jit_files__hold_folder(struct jit_files *files, s32 pid);
void jit_files__hold_dump(struct jit_files *files, const struct map_record *map);

/*
 * Adds the loads that are new since the last call. If the process was never held, its files are
 * trusted when they belong to root, to this user, or to `trusted`.
 */
void jit_files__read(struct jit_files *files, s32 pid, const char *symfs, uid_t trusted,
		     struct jit_code *code);
void jit_files__exit(struct jit_files *files);
