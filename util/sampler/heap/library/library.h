/*
 * The library that `record --heap` loads into a program.
 *
 * It runs inside the program's calls of its allocator, so it allocates nothing, keeps errno, has no
 * cancellation points and uses no floating point. A call that is not sampled costs one subtraction,
 * and a free one look at a table.
 */
#pragma once

#include "util/sampler/heap/channel.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* From the linker: where this library begins. Its code ends before _DYNAMIC. */
extern const Elf64_Ehdr __ehdr_start; /* NOLINT(*-reserved-identifier,cert-dcl*) */

static inline bool address_range__has(struct address_range range, const void *address)
{
	return (u64)address - range.start < range.end - range.start;
}

/* memory.c: all of it comes straight from the kernel, zeroed. Both return NULL on failure. */

void *memory__map(size_t size);
/* A forked child finds it zeroed again. */
void *memory__map_for_process(size_t size);

/* blocks.c: the addresses of the sampled blocks that have not been freed. */

extern _Atomic u8 block_filter[1 << 16];

/* Blocks that lie close together share an entry, so that few entries are in use at a time. */
static inline _Atomic u8 *blocks__filter_of(const void *block)
{
	return &block_filter[(u16)((u64)block >> 8)];
}

static inline bool blocks__may_have(const void *block)
{
	return atomic_load_explicit(blocks__filter_of(block), memory_order_relaxed);
}

bool blocks__init(void);
/* It needs no lock, but may then say yes wrongly. */
bool blocks__have(const void *block);
/* These two need the channel's lock. Each returns false if it could not. */
bool blocks__add(const void *block);
bool blocks__remove(const void *block);

/* sender.c: this process's end of the channel. */

/* Its interval is 0 until the library is ready, and for ever if prof did not start the process. */
extern struct heap_settings settings;
/* Until then, a glibc before 2.31 has not found the vDSO, and would crash in its clock. */
extern bool has_started;

/* One thread's hold on the channel's lock. */
struct turn {
	struct heap_channel *channel;
	struct heap_message message; /* the thread and the time of all that is sent in this turn */
	int errnum;
};

bool sender__init(void);
bool sender__is_connected(void);
u64 sender__now_ns(void);
/* False if prof cannot be reached or the lock cannot be had, and the turn has then not begun. */
bool turn__begin(struct turn *turn);
/* False if there is no room, and prof makes none. */
bool turn__send(struct turn *turn, enum heap_message_kind kind, const struct iovec *parts,
		size_t nr_parts);
void turn__wait_until_read(struct turn *turn);
void turn__end(struct turn *turn);

static inline bool turn__send_note(struct turn *turn, const struct heap_note *note)
{
	return turn__send(turn, HEAP_MESSAGE_NOTE,
			  &(struct iovec){ .iov_base = (void *)note, .iov_len = sizeof(*note) }, 1);
}

/* stacks.c and scripts.c */

void stacks__init(void);
/* Sends a sampled note, with the calling thread's stack and script frames. */
bool stacks__send(struct turn *turn, const struct heap_note *note);
bool scripts__init(void);
void scripts__send(struct turn *turn, const u64 registers[NR_HEAP_REGISTERS]);

/* sampling.c */

/* How many more bytes the thread allocates before its next sample. 0 until that has been drawn. */
extern THREAD_LOCAL u64 bytes_left;

/* Counts an allocation, unless it may have to be sampled. */
static inline bool sampling__passes(size_t size)
{
	u64 left = bytes_left;

	if (unlikely(size >= left))
		return false;
	bytes_left = left - size;
	return true;
}

/* For an allocation that did not pass, before it is made. The note says whether it is sampled. */
struct heap_note sampling__choose(enum heap_note_kind kind, size_t size);
/* After it. Returns the block, which may be NULL. */
void *sampling__take_block(struct heap_note note, void *block);
/* For a block that blocks__may_have(), before it is freed. */
void sampling__drop_block(const void *block);
void sampling__take_mapping(enum heap_note_kind kind, const void *start, size_t size);
void sampling__drop_mapping(enum heap_note_kind kind, const void *start, size_t size);

/* wrappers.c */

void wrappers__init(void);

/* symbols.c */

/* The loaded segment that holds an address. */
struct address_range symbols__find_segment(const void *address);

/* In the order of lookup, and relative to this library. */
enum symbol_place {
	SYMBOL_BEFORE = 1 << 0,
	SYMBOL_AFTER = 1 << 1,
};

/* Where other objects define it; 0 if none does. */
enum symbol_place symbols__find(const char *name);
/* The definition that a wrapper hides, or NULL. */
void *symbols__next(const char *name);
/* Stops exporting the wrappers that have nothing to wrap. */
void symbols__withdraw_idle(void);

#pragma GCC visibility pop
