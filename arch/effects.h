/*
 * What an instruction does to the flow of control and to the general registers, reduced to what
 * locates a stack frame. Registers go by their DWARF numbers.
 */
#pragma once

#include "util/base/types.h"

enum {
	LONGEST_INSTRUCTION = 15,
	MAX_OPERATIONS = 3,
	/* As a base or an index it reads as zero, and a store of it stores something unknown. */
	NO_REG = 0xff,
};

enum control_kind {
	CONTROL_NEXT,
	CONTROL_PADDING, /* a nop */
	CONTROL_SYSCALL,
	CONTROL_CALL,
	CONTROL_BRANCH, /* to the target or to the next instruction */
	CONTROL_JUMP,
	CONTROL_STUB_JUMP, /* through a pointer that the loader sets, and so to a function */
	CONTROL_RETURN,
	CONTROL_TRAP,
};

enum operation_kind {
	OPERATION_SET,	 /* reg = address */
	OPERATION_ALIGN, /* reg = base & offset */
	OPERATION_LOAD,	 /* reg = the word at address */
	OPERATION_STORE, /* the word at address = reg */
};

/* Its address is base + index * scale + offset. */
struct operation {
	u8 kind;
	u8 reg, base, index;
	s32 scale;
	s32 offset;
};

/* Calls and returns have no operations: what they do to the stack is implied. */
struct effects {
	u64 target;    /* of a direct call, branch or jump, else 0 */
	u32 clobbered; /* mask of the registers that are unknown after the operations */
	u16 popped;    /* bytes of arguments that a return takes off the stack */
	u8 length;
	u8 control;
	u8 target_reg; /* of a CONTROL_JUMP with no target: where that is, or NO_REG for memory */
	u8 nr_operations;
	struct operation operations[MAX_OPERATIONS];
};

static inline struct operation *effects__add(struct effects *effects, enum operation_kind kind,
					     u8 reg, u8 base, s64 offset)
{
	struct operation *operation = &effects->operations[effects->nr_operations++];

	*operation = (struct operation){
		.kind = kind, .reg = reg, .base = base, .index = NO_REG, .offset = (s32)offset
	};
	return operation;
}

/* The mask of the registers that it may change. */
static inline u32 effects__written(const struct effects *effects)
{
	u32 written = effects->control == CONTROL_SYSCALL ? UINT32_MAX : effects->clobbered;

	for (size_t i = 0; i < effects->nr_operations; i++)
		if (effects->operations[i].kind != OPERATION_STORE)
			written |= (u32)BIT(effects->operations[i].reg);
	return written;
}

/* Whether the next instruction may run after it. */
static inline bool effects__may_go_on(const struct effects *effects)
{
	return effects->control != CONTROL_JUMP && effects->control != CONTROL_STUB_JUMP &&
	       effects->control != CONTROL_RETURN && effects->control != CONTROL_TRAP;
}

/* Each returns false for bytes that are no instruction, or if its library is missing. */
bool x86__decode_effects_32(const u8 *bytes, size_t size, u64 address, struct effects *effects);
bool x86__decode_effects_64(const u8 *bytes, size_t size, u64 address, struct effects *effects);
bool arm64__decode_effects(const u8 *bytes, size_t size, u64 address, struct effects *effects);
