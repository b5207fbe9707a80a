/*
 * Walks a copy of a user stack from its registers outward. It does no input of its own: the caller
 * brings the registers, the memory and the maps. One thread at a time may use an unwinder.
 */
#pragma once

#include "util/machine/machine.h"
#include "util/unwind/cfi.h"

/* More than a record can hold. */
enum {
	MAX_UNWOUND_FRAMES = 8192
};

struct unwound_frame {
	u64 pc;
	u64 sp;
	u64 slot;      /* where on the stack `pc` was read from, or 0 */
	bool is_exact; /* `pc` is an instruction's own address, not one to return to */
};

typedef VECTOR(struct unwound_frame) unwound_frames;

/* A walk in progress. After a cut it can go on, given more of the stack. */
struct unwinding {
	const struct arch *arch;
	struct registers registers; /* as they are in the last frame */
	bool sp_is_rough; /* the last step was by frame pointer, where that leaves sp open */
	bool has_guessed;
	struct stack_copy stack;
	unwound_frames frames; /* innermost first */
};

/* Starts a walk at a sample's user registers, reusing `frames`. False if it has none. */
bool unwinding__start(struct unwinding *walk, const struct arch *arch, const struct sample *sample);
/* Appends the frames as a callchain's user part. */
void unwinding__add_to_chain(const struct unwinding *walk, u64_vector *chain);

struct rule_key {
	u64 offset;
	u64 object;
};

/* All zeroes but for `store` is a new unwinder. */
struct unwinder {
	struct cfi_store *store;
	MAP(struct rule_key, const struct cfi_rule *) rules; /* spares the store's locks */
};

/* Adds frames for as long as it can, and says why it stopped. */
enum stack_state unwinder__run(struct unwinder *unwinder, const struct task_view *task,
			       struct unwinding *walk);
void unwinder__exit(struct unwinder *unwinder);
