/*
 * Names stored in a recording, so that it reads the same once the binaries are gone. The format is
 * in Documentation/file-format.md.
 */
#pragma once

#include "util/base/cursor.h"
#include "util/base/interner.h"
#include "util/base/strbuf.h"
#include "util/symbol/jit.h"

enum {
	STORED_NAMES_VERSION = 1
};

/* Each object has a run of tagged chunks. A reader skips tags that it does not know. */
enum stored_tag {
	STORED_FUNCTIONS = 1,
	STORED_JIT_CODE = 2,
	STORED_DETAILS = 3,
	STORED_CODE = 4,
	STORED_LABELS = 5,
	STORED_LANGUAGE = 6,
	STORED_ALIASES = 7,
	STORED_VARIABLES = 8,
};

/* All zeroes is empty. */
struct stored_index {
	struct interner keys;
	VECTOR(struct cursor) chunks; /* by key */
};

/* The index points into `names`. */
void stored_index__build(struct stored_index *index, const struct strbuf *names);
/* The chunks of the object with this key; empty if there are none. */
struct cursor stored_index__find(const struct stored_index *index, const struct strbuf *key);
void stored_index__exit(struct stored_index *index);

/* The contents of one chunk; empty if it is not there. */
struct cursor stored__chunk(struct cursor chunks, enum stored_tag tag);
/* Sets the functions of places that are sorted by offset. Returns whether all got a name. */
bool stored__find_functions(struct cursor chunks, place_vector *places);
/* Sets their lines and inlined calls, if the recording is an archive. */
void stored__describe(struct cursor chunks, place_vector *places, struct arena *arena);
/* Adds the stored loads. False if there are none. */
bool stored__read_jit_code(struct cursor chunks, struct jit_code *code);

/* Writing. Each `begin` returns what stored__end() needs once the contents have been appended. */
size_t stored__begin_object(struct strbuf *names, const struct strbuf *key);
size_t stored__begin_chunk(struct strbuf *names, enum stored_tag tag);
void stored__end(struct strbuf *names, size_t start);

/* Each adds chunks for resolved places. */
void stored__add_functions(struct strbuf *names, const place_vector *places);
void stored__add_details(struct strbuf *names, const place_vector *places);
/* Stores every load that ever held one of the places, with a jitdump's bytes and lines. */
void stored__add_jit_code(struct strbuf *names, const struct jit_code *code,
			  const place_vector *places);
