/* Where the machine code of one binary can go. Everything is decoded on first use, and cached. */
#pragma once

#include "arch/effects.h"
#include "util/base/map.h"
#include "util/symbol/binary.h"

/* No search looks at more instructions than this. */
enum {
	SEARCH_LIMIT = 40000
};

enum outcome {
	OUTCOME_UNKNOWN,
	OUTCOME_RETURNS,
	OUTCOME_STOPS, /* it loops for ever, or runs into a trap */
	OUTCOME_EXITS, /* it never returns, and calls a function that does not either */
};

struct callee {
	u8 outcome;
	u16 popped; /* bytes of arguments that it takes off the stack */
};

struct reach;

struct control_flow {
	struct binary *binary;
	const struct elf_file *file;
	MAP(u64, struct effects) instructions;
	MAP(u64, struct callee) callees;
	MAP(u64, struct reach *) reaches;
	unsigned int depth; /* of the calls that are being looked into */
};

/* The binary must have code, of a known architecture. */
void control_flow__init(struct control_flow *flow, struct binary *binary);
void control_flow__exit(struct control_flow *flow);

/* As elf_file__instruction_at(). */
struct effects control_flow__instruction(struct control_flow *flow, u64 address);
/* What comes of running the code at an address. That of an indirect call is 0. */
struct callee control_flow__callee(struct control_flow *flow, u64 address);
/* Whether a call may come back to the address after it. */
bool control_flow__may_return_to(struct control_flow *flow, u64 target, u64 return_address);
/* Whether jumps alone may lead from `entry` to `address`, which is 0 for code in another file. */
bool control_flow__may_reach(struct control_flow *flow, u64 entry, u64 address);
/* Whether a call to `entry` may change a register. */
bool control_flow__may_write(struct control_flow *flow, u64 entry, u8 reg);
