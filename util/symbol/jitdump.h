/* The jitdump format: each piece of a runtime's code, with its time, bytes and lines. */
#pragma once

#include "util/base/map.h"
#include "util/symbol/jit.h"

/* All zeroes is a reader at the start of a file. */
struct jitdump {
	/* Corrects what its runtime is known to get wrong. May be NULL. */
	void (*mend_lines)(struct jit_load *load, struct arena *arena);
	bool has_read_header, has_times, is_damaged;
	VECTOR(struct jit_line) lines; /* for the next load */
	MAP(u64, u32) load_at;	       /* the newest to start at each address */
};

/* Adds the whole records from where the file stands. It may have grown since the last call. */
void jitdump__read(struct jitdump *dump, FILE *file, struct jit_code *code);
void jitdump__exit(struct jitdump *dump);
