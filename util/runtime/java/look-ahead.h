/*
 * Runs a thread's next instructions on its registers and its copy of the stack, along one path. A
 * frame that is half built or half gone is then whole, or has been left.
 */
#pragma once

#include "util/runtime/java/code-cache.h"
#include "util/unwind/registers.h"

enum {
	MOST_FORESEEN_STORES = 64
};

enum look_end {
	LOOK_FAILS,	 /* the code cannot be read, or is none */
	LOOK_STOPS,	 /* at its limit, a call or a trap */
	LOOK_RETURNS,	 /* just before the return */
	LOOK_JUMPS_OUT,	 /* to other code */
	LOOK_JUMPS_AWAY, /* through a register or memory */
};

/* Set the first three members, and zeroes, for the thread as it is. */
struct foreseen {
	const struct arch *arch;
	struct stack_copy *stack;
	struct registers registers;

	enum look_end end;
	u64 target;	  /* of a jump through a register whose value is known, else 0 */
	bool restores_fp; /* the frame pointer was loaded from the stack */
	size_t nr_stores;
	struct {
		u64 address, value;
		bool is_known;
	} stores[MOST_FORESEEN_STORES];
};

struct look_plan {
	struct blob *blob;
	u32 patience;	     /* it stops after this many instructions that leave the stack alone */
	bool takes_branches; /* those that lead forward */
	bool passes_calls;
};

void foreseen__run(struct foreseen *thread, struct jvm *jvm, u64 pc, const struct look_plan *plan);
bool foreseen__read(const struct foreseen *thread, u64 address, u64 *word);
