/* The blobs of HotSpot's code cache: compiled methods (nmethods), the interpreter, and stubs. */
#pragma once

#include "util/runtime/java/jvm.h"

#define LARGEST_JAVA_FRAME (1024 * KIB)

enum blob_kind {
	BLOB_METHOD,
	BLOB_INTERPRETER,
	BLOB_ADAPTERS, /* between the calling conventions of interpreted and compiled code */
	BLOB_STUBS,
};

/* An address at which the compiler has recorded which methods are running. */
struct described_pc {
	u64 pc;
	u32 scope; /* the offset of the innermost one, or 0 */
};

struct stub {
	u64 start, end;
	struct script_frame frame;
};

typedef VECTOR(struct script_frame) script_frames;

struct blob {
	u64 identity;
	enum blob_kind kind;
	struct address_range code;
	u64 frame_size;			/* with the return address. 0 if there is no one size */
	struct script_frame frame;	/* for all of it */
	MAP(u64, struct strbuf) pieces; /* of its code that were needed, by address */
	bool has_routines;		/* such as for copying arrays, which compiled code calls */
	VECTOR(struct stub) stubs;	/* those of them whose names are known */

	/* Of a compiled method. */
	u64 handlers;	    /* the end of its body */
	u32 original_pc_at; /* in a frame whose return address was changed to deoptimize it */
	VECTOR(struct described_pc) pcs;
	struct strbuf scopes, metadata;
	MAP(u32, script_frames) frames_by_scope;
};

/* Its context is the jvm, and its items are blobs. */
extern const struct sighting_source blob_source;

/* Finds the code cache. False until the JVM has made it. */
bool code_cache__locate(struct jvm *jvm);

/* Whether the compiler has recorded a call, or a safepoint, with this return address. */
bool blob__describes(const struct blob *blob, u64 pc);
/* Whether code may return to this address. */
bool blob__is_return_address(struct blob *blob, const struct jvm *jvm, u64 pc);
/* False if it cannot be read. What is no instruction comes out as a trap. */
bool blob__decode(struct blob *blob, struct jvm *jvm, u64 pc, struct effects *effects);

struct code_place {
	u64 pc;
	bool is_exact; /* else it is a return address */
	u64 when;
};

/*
 * Appends the frames at a place in any blob but the interpreter, innermost first. Where the JVM
 * does not know what is inlined there, that is the compiled method alone, with no line. False if a
 * method cannot be read.
 */
bool blob__add_frames(struct blob *blob, struct jvm *jvm, struct code_place place,
		      script_frames *out);
