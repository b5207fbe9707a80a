/*
 * Finds code that a program has copied from its file into other memory at the same address, as is
 * done to get huge pages. The rest of the file is then still mapped around it, and it still has the
 * file's bytes. Both must hold, since a JIT may also reuse the range of a library.
 */
#pragma once

#include "util/base/map.h"
#include "util/data/records.h"
#include "util/symbol/object.h"

typedef VECTOR(struct address_range) range_vector;

/* The caller sets `objects`, and leaves the rest zero. */
struct moved_text {
	struct object_set *objects;
	/* By pid: ranges between files that hold no file's code, so a JIT costs few looks. */
	MAP(s32, range_vector) plain;
};

/* Adds a map record of the file for any part of a map of code that is a file's. */
void moved_text__check(struct moved_text *moved, const struct map_record *map,
		       const struct record_builder *builder);
/* For a process that has ended, or has mapped another file. */
void moved_text__forget(struct moved_text *moved, s32 pid);
void moved_text__exit(struct moved_text *moved);
