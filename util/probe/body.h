/* The machine code of a function that is to be probed, decoded. */
#pragma once

#include "arch/effects.h"
#include "util/probe/function.h"
#include "util/symbol/eh-frame.h"

struct instruction {
	u64 start, end;
	const u8 *bytes;
	struct effects effects;
	bool is_jumped_to;
};

/* All the code of one function. */
struct body {
	const struct probe_file *file;
	const struct elf_file *code;
	VECTOR(struct instruction) instructions; /* ascending */
	struct eh_frame *eh_frame;
	bool is_damaged;
};

void body__exit(struct body *body);
/* NULL unless one starts there. */
struct instruction *body__instruction_at(const struct body *body, u64 address);
/* 0 unless it is a direct jump or branch. */
u64 instruction__jump_target(const struct instruction *instruction);
bool instruction__ends_block(const struct instruction *instruction);
void body__add_part(struct body *body, u64 start, u64 end);
bool body__is_x86(const struct body *body);
/* A jump into the middle of an instruction shows that data has been taken for code. */
void body__mark_jump_targets(struct body *body);
/* Whether the function has something on the stack, as far as its call frame information tells. */
bool body__has_frame_at(struct body *body, u64 address);
bool body__has_indirect_jump(const struct body *body);
/* Adds all of the function's parts to a body that has its file and code. */
void body__read(struct body *body, const struct probed_function *function);
u8 body__condition_of(const struct body *body, const struct instruction *jump);
