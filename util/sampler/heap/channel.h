/*
 * How the library in a profiled process talks to prof.
 *
 * Each process makes a channel in shared memory of its own, and hands it over through a socket that
 * it closes at once. It thus keeps no descriptor, and what it has written outlives it.
 */
#pragma once

#include "util/runtime/reading.h"
#include "util/sampler/heap/note.h"

#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/un.h>

/* It holds the bytes of a struct heap_settings, each as two letters from 'a' to 'p'. */
#define HEAP_SETTINGS_VARIABLE "PROF_HEAP"

struct heap_settings {
	u64 name; /* of prof's socket, which anyone can see */
	u64 key;  /* shows that a process descends from the command */
	u64 interval;
	u32 uid; /* prof's */
	u8 clock;
	u8 thins_floods;
	u8 waits_for_layout; /* if it is an interpreter, so that no sample lacks script frames */
	u8 waits_for_maps;   /* prof must read them from /proc, while the process lives */
} PACKED;

/* In the abstract namespace, so nothing is left behind. Returns the size. */
static inline socklen_t heap_settings__address(const struct heap_settings *settings,
					       struct sockaddr_un *address)
{
	size_t length = sizeof("\0prof-heap-") - 1;

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX, .sun_path = "\0prof-heap-" };
	for (u64 rest = settings->name; rest; rest /= 10)
		address->sun_path[length++] = (char)('0' + rest % 10);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
}

/* What comes with the channel's descriptor. */
struct heap_greeting {
	u64 key;
	u64 time_ns;
	s64 pid; /* in the process's own namespace */
	struct address_range library;
	u64 waits_for_layout;
};

#define HEAP_CHANNEL_NAME "prof-heap"
#define HEAP_RING_SIZE (4 * MIB)
#define DEEPEST_HEAP_STACK (2 * MIB)

struct heap_channel {
	/* The process writes these. */
	_Atomic u64 head; /* how many bytes it has written in all */
	/* The head that goes with the ring's first byte. An empty ring starts over, to stay in
	 * cache. */
	_Atomic u64 origin;
	_Atomic u64 nr_lost;

	/* prof writes these. */
	_Alignas(CACHE_LINE) _Atomic u64 tail;
	_Atomic u64 visited_ns; /* by the monotonic clock. No one waits for a prof that is gone */
	_Atomic u32 is_known;	/* prof has seen the process's maps, and given it any layout */
	_Atomic u32 layout_version;  /* odd while it changes */
	struct script_layout layout; /* its serial is 0 if there is none */

	_Alignas(CACHE_LINE) u8 ring[HEAP_RING_SIZE]; /* messages, which wrap around its end */
};

/* The registers that survive a call, by perf's numbers, and the places of three among them. */
#ifdef __aarch64__
#define HEAP_REGISTERS_MASK (BIT(33) - BIT(19))
enum {
	HEAP_FP = 10,
	HEAP_SP = 12,
	HEAP_PC = 13,
	NR_HEAP_REGISTERS = 14
};
#else
#define HEAP_REGISTERS_MASK (BIT(1) | (BIT(9) - BIT(6)) | (BIT(24) - BIT(20)))
enum {
	HEAP_FP = 1,
	HEAP_SP = 2,
	HEAP_PC = 3,
	NR_HEAP_REGISTERS = 8
};
#endif
