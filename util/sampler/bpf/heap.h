/* What heap.bpf.c and its loader agree on. */
#pragma once

#include "util/sampler/bpf/watching.h"
#include "util/sampler/heap/note.h"

/* A probe's cookie is one of these. An entry goes by the arguments of its function. */
enum heap_probe {
	PROBE_RETURN,
	PROBE_JUMP_AWAY, /* to code whose returns have no probes */
	PROBE_MALLOC,
	PROBE_CALLOC,
	PROBE_REALLOC,
	PROBE_MEMALIGN,
	PROBE_POSIX_MEMALIGN,
	PROBE_MMAP,
	PROBE_MREMAP,
	/* These need no probes at their returns. */
	PROBE_FREE,
	PROBE_MUNMAP,
};

enum {
	MOST_SAVED_WORDS = 33,
	MOST_HEAP_REGISTERS = 14,
	NR_SPARE_WORKSPACES = 8, /* for threads that find their CPU's taken by a preempted one */
};

/* Places among the registers that the kernel saves. */
struct saved_places {
	u8 nr_words, nr_sampled;
	u8 arguments[4], result, sp, pc;
	u8 sampled[MOST_HEAP_REGISTERS]; /* those of HEAP_REGISTERS_MASK */
};

struct heap_probe_settings {
	u64 interval;
	struct watch_settings watch;
	struct saved_places places;
};

/* Each record in the ring is this, followed by the messages that the library would have written. */
struct heap_probe_record {
	s64 pid;
	u64 pc; /* of the probe */
};

struct heap_probe_state {
	u64 is_ready;
	u64 nr_traps, nr_lost;
};
