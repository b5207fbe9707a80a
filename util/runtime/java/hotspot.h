/*
 * Reads the structures of a running 64-bit HotSpot JVM from outside. libjvm exports tables of where
 * their fields lie (VMStructs), which it keeps for debuggers. All that is read is untrusted.
 */
#pragma once

#include "util/base/strbuf.h"
#include "util/symbol/elf.h"

/* What the tables do not describe, such as frames and packed numbers, is known for these. */
enum {
	OLDEST_JAVA = 11,
	NEWEST_JAVA = 25,
};

enum hotspot_fact {
	VM_VERSION,
	VM_HEAP,
	VM_CODE_HEAPS,
	VM_CALL_STUB_RETURN,
	HEAP_COLLECTIONS,

	COUNTERS,
	FIRST_COUNTER,
	NR_COUNTERS,
	COUNTER_LENGTH,
	COUNTER_NAME,
	COUNTER_VALUE,

	FLAGS,
	NR_FLAGS,
	FLAG_SIZE,
	FLAG_NAME,
	FLAG_ADDRESS,

	ARRAY_LENGTH,
	ARRAY_DATA,
	CODE_HEAP_MEMORY,
	CODE_HEAP_MAP,
	CODE_HEAP_SHIFT,
	SPACE_START,
	SPACE_END,
	BLOCK_SIZE,
	BLOCK_IS_USED,

	BLOB_NAME,
	BLOB_SIZE,
	BLOB_FRAME_WORDS,
	BLOB_CODE,
	BLOB_CODE_OFFSET,
	BLOB_DATA_OFFSET,
	BLOB_MUTABLE_DATA,
	BLOB_MUTABLE_SIZE,
	BLOB_RELOCATION_SIZE,

	NMETHOD_METHOD,
	NMETHOD_ID,
	NMETHOD_LEVEL,
	NMETHOD_STUB_OFFSET,
	NMETHOD_ORIGINAL_PC,
	NMETHOD_METADATA_OFFSET,
	NMETHOD_SCOPES,
	NMETHOD_SCOPES_OFFSET,
	NMETHOD_PCS_OFFSET,
	NMETHOD_DEPENDENCIES_OFFSET,
	NMETHOD_IMMUTABLE_DATA,
	NMETHOD_IMMUTABLE_SIZE,
	PC_SIZE,
	PC_OFFSET,
	PC_SCOPE,

	METHOD_BODY,
	BODY_SIZE,
	BODY_WORDS,
	BODY_FLAGS,
	BODY_HAS_LINES,
	BODY_POOL,
	BODY_NAME,
	BODY_SIGNATURE,
	BODY_CODE_SIZE,
	POOL_SIZE,
	POOL_CLASS,
	POOL_SOURCE_FILE,
	CLASS_NAME,
	CLASS_SOURCE_FILE,
	SYMBOL_LENGTH,
	SYMBOL_TEXT,

	/* Variables that only a libjvm with a symbol table shows. */
	VM_STUB_LIST,
	VM_SWEEPS,
	VM_MARKING_EPOCH,
	NR_HOTSPOT_FACTS
};

struct hotspot {
	s32 pid;
	size_t (*read_memory)(s32 pid, u64 address, void *buffer, size_t size);
	u32 version;
	struct {
		u64 value; /* a field's offset, a variable's address, a type's size or a constant */
		u8 width;  /* of the field or variable. 0 if this JVM does not have the fact */
	} facts[NR_HOTSPOT_FACTS];
};

/*
 * Fills in the version and the facts. `bias` is what to add to an address in libjvm. False if the
 * version is not known, or the tables lack something that it should have.
 */
bool hotspot__learn(struct hotspot *jvm, const struct elf_file *libjvm, u64 bias);
bool hotspot__is_flag_set(const struct hotspot *jvm, const char *name);
/* The address of one of the counters that jstat shows, or 0. */
u64 hotspot__find_counter(const struct hotspot *jvm, const char *name);
/* Reads one of the numbers of one to five bytes in which HotSpot packs its debug information. */
u32 hotspot__unpack(const struct hotspot *jvm, struct cursor *in);

static inline bool hotspot__has(const struct hotspot *jvm, enum hotspot_fact fact)
{
	return jvm->facts[fact].width;
}

static inline u64 hotspot__fact(const struct hotspot *jvm, enum hotspot_fact fact)
{
	return jvm->facts[fact].value;
}

enum {
	PEEK_WINDOW_SIZE = 512,
	NR_PEEK_WINDOWS = 4
};

/*
 * One short look at the JVM's memory, which may be served from what it has read before. As with a
 * cursor, a failure yields zeroes and is checked for once. Set only `jvm` to start one.
 */
struct peek {
	const struct hotspot *jvm;
	bool has_failed;
	u32 nr_reads;
	struct peek_window {
		u64 start;
		size_t size;
		u8 bytes[PEEK_WINDOW_SIZE];
	} windows[NR_PEEK_WINDOWS];
};

/* What lies at an address: at least `size` bytes, which must fit a window, or else none. */
struct cursor peek__at(struct peek *in, u64 address, size_t size);
u64 peek__number(struct peek *in, u64 address, size_t size);
u64 peek__field(struct peek *in, u64 object, enum hotspot_fact field);
/* Appends bytes, and fails if they are more than any of the JVM's structures has. */
void peek__bytes(struct peek *in, u64 address, u64 size, struct strbuf *out);

struct short_name {
	char text[96];
};

/* The start of a C string. A null pointer gives an empty one. */
struct short_name peek__name(struct peek *in, u64 address);

/* Those that may unload classes and code, or all of them if libjvm does not tell which. */
u64 hotspot__count_collections(struct peek *in);

static inline u64 peek__word(struct peek *in, u64 address)
{
	return peek__number(in, address, sizeof(u64));
}

static inline u64 peek__variable(struct peek *in, enum hotspot_fact variable)
{
	return peek__field(in, 0, variable);
}
