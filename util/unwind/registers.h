/* What an unwinder starts from: registers, and a copy of some of the stack. */
#pragma once

#include "arch/arch.h"

struct registers {
	u64 value[ARCH_MAX_REGS]; /* by DWARF number */
	u32 known;		  /* a mask of those that are valid */
};

static inline bool registers__has(const struct registers *registers, u64 number)
{
	return number < ARCH_MAX_REGS && (registers->known & BIT(number));
}

static inline void registers__set(struct registers *registers, unsigned int number, u64 value)
{
	registers->value[number] = value;
	registers->known |= (u32)BIT(number);
}

/* What a function has done with the frame pointer. */
enum frame_pointer_use {
	FP_UNKNOWN,
	FP_UNTOUCHED, /* it is still the caller's */
	FP_LINKED,    /* it points to the caller's, which the return address follows */
};

struct stack_copy {
	u64 start; /* the address of its first byte */
	const u8 *bytes;
	size_t size;
	u64 missed; /* the highest address beyond its end that was asked for */
	u8 word_size;
	bool reaches_top;    /* it ends where the stack does, and not for lack of room */
	bool overran;	     /* set by a read beyond its end */
	bool stops_at_holes; /* as the kernel's do: an untouched page looks like the top */
};

static inline bool stack_copy__read(struct stack_copy *stack, u64 address, u64 *word)
{
	u64 offset = address - stack->start;

	if (unlikely(offset >= stack->size || stack->size - offset < stack->word_size)) {
		stack->overran |= address >= stack->start;
		stack->missed = MAX(stack->missed, address);
		return false;
	}
	*word = stack->word_size == sizeof(u64) ? load_u64(stack->bytes + offset)
						: load_u32(stack->bytes + offset);
	return true;
}
