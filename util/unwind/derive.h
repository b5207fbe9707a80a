/*
 * Works out the layout of a stack frame from machine code: by running symbolically from an address
 * to its function's return, or from the function's entry to the address. Where the code leaves it
 * open, there is no answer.
 */
#pragma once

#include "util/unwind/control-flow.h"
#include "util/unwind/registers.h"

/* Where a thread is in a function. */
struct code_point {
	u64 pc;
	bool is_exact; /* else it is in the call that ends at `pc` */
};

struct frame_layout {
	/* The canonical frame address (CFA) is at an offset from a register, or from a word. */
	u8 cfa_reg; /* NO_REG if the code has moved to another stack, and kept no way back */
	bool is_cfa_loaded;
	u32 ignored_bits; /* of the register: it is rounded down first */
	s32 load_offset;  /* of that word, from the register */
	s32 cfa_offset;
	u32 saved, lost;	  /* masks of the caller's registers; the others are unchanged */
	s32 slots[ARCH_MAX_REGS]; /* of those that are saved, from the CFA */
	enum frame_pointer_use frame_pointer; /* known only from the entry */
};

/* By whichever way gives an answer. `entry` is that of the function, or 0 if it is not known. */
bool derive__layout(struct control_flow *flow, u64 entry, struct code_point point,
		    struct frame_layout *layout);
/* The CFA is given from the stack pointer if the frame has the same size on every path. */
bool derive__layout_from_entry(struct control_flow *flow, u64 entry, struct code_point point,
			       struct frame_layout *layout);
/* Whether it is in the code that starts the process or a thread. */
bool derive__is_outermost(struct control_flow *flow, struct code_point point);

struct call_site {
	bool is_call;
	u64 target; /* of a direct call, else 0 */
};

/* What comes before a return address. */
struct call_site derive__call_before(const struct elf_file *file, u64 address);
