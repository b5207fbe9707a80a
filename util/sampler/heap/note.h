/*
 * Notes: what happened to a process's heap, as its source saw it. Each is the raw payload of a
 * sample of an internal event. They never reach a file. The library and BPF programs include this
 * too.
 */
#pragma once

#ifndef __bpf__
#include "util/base/types.h"
#endif

/* Memory that is given up is noted before the call, and new memory after it. */
enum heap_note_kind {
	HEAP_NOTE_ALLOCATED,
	HEAP_NOTE_FREED,
	/* Anonymous mappings are noted even if they are not sampled. */
	HEAP_NOTE_MAPPED,
	HEAP_NOTE_UNMAPPED,
	/* The two sides of mremap(), which does not say whether the memory is anonymous. */
	HEAP_NOTE_MOVING,
	HEAP_NOTE_MOVED,
	HEAP_NOTE_STARTED,	 /* the process's allocations are seen from now on */
	HEAP_NOTE_OWN_ALLOCATOR, /* likewise, but most of them pass the wrappers by */
	HEAP_NOTE_RESIDENT,	 /* `size` is the anonymous bytes, and `address` the others */
	NR_HEAP_NOTE_KINDS
};

enum {
	MOST_HEAP_THINNING = 20
};

struct heap_note {
	u32 kind;
	u8 is_sampled; /* if so, the sample has a stack */
	u8 is_at_once; /* the thread gives up what it allocated last */
	u16 thinning;  /* in a flood, only one in 2^thinning of such samples was kept */
	u64 address, size;
	/*
	 * The innermost frames that lie here are the allocator's or prof's, and not the program's.
	 */
	u64 own_code_start, own_code_end;
};

/* How notes travel from their source to prof. */
enum heap_message_kind {
	/* A struct heap_note. If it is sampled, the registers and then the stack follow. */
	HEAP_MESSAGE_NOTE,
	HEAP_MESSAGE_READING, /* a struct reading and its bytes, for the next note */
};

struct heap_message {
	u32 kind;
	u32 size; /* of what follows */
	s32 tid, cpu;
	u64 time_ns;
};
