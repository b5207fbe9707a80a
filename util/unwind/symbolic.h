/*
 * Runs instructions on symbols instead of numbers: each value is an offset from what some register
 * or word of memory held at the start. Stores through other pointers are taken to leave the stack
 * frame alone.
 */
#pragma once

#include "arch/arch.h"
#include "arch/effects.h"
#include "util/base/map.h"

/* A base below ARCH_MAX_REGS is the first value of that register. */
enum {
	BASE_ZERO = ARCH_MAX_REGS,
	BASE_VARYING,		/* it depends on the path taken, and equals nothing */
	BASE_LOADED,		/* this and the next: a word that was in memory at the start */
	BASE_UNKNOWN = 1 << 30, /* this and the next: the result of one instruction */
};

struct value {
	u32 base;
	s32 offset;
};

struct store {
	struct value address, value;
	u32 previous; /* on its path: an index + 1, or 0 */
};

/* What the paths of one search share. */
struct symbolic_memory {
	VECTOR(struct store) stores;
	MAP(struct value, bool) loads; /* their addresses, by base - BASE_LOADED */
	u32 nr_unknowns;
};

/* Copy it to fork a path. */
struct symbolic_state {
	struct symbolic_memory *memory;
	struct value regs[ARCH_MAX_REGS];
	u32 aligned_base; /* the result of the last alignment, and the bits that it cleared */
	u32 aligned_bits;
	u32 last_store; /* an index + 1, or 0 */
};

static inline bool value__equal(struct value a, struct value b)
{
	return a.base == b.base && a.offset == b.offset;
}

static inline struct value value__plus(struct value value, s64 offset)
{
	return (struct value){ .base = value.base, .offset = (s32)(value.offset + offset) };
}

void symbolic_memory__exit(struct symbolic_memory *memory);
/* Whether the value is an offset from a word that was in memory at the start, and from which. */
bool symbolic_memory__source(const struct symbolic_memory *memory, struct value value,
			     struct value *address);

void symbolic_state__init(struct symbolic_state *state, struct symbolic_memory *memory);
void symbolic_state__apply(struct symbolic_state *state, const struct effects *effects);
void symbolic_state__clobber(struct symbolic_state *state, u32 registers);
struct value symbolic_state__load(const struct symbolic_state *state, struct value address);
/* Finds the first address with this base at which the value was stored, and still is. */
bool symbolic_state__find_copy(const struct symbolic_state *state, struct value value, u32 base,
			       struct value *address);
