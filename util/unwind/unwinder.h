/*
 * Walks a copy of a user stack from its registers outward. It does no input of its own: the caller
 * brings the registers, the memory and the maps. One thread at a time may use an unwinder.
 */
#pragma once

#include "util/machine/machine.h"
#include "util/unwind/cfi.h"

/* More than a record can hold, as an interpreter's frames may be left out of it. */
enum {
	MAX_UNWOUND_FRAMES = 32768
};

struct unwound_frame {
	u64 pc;	       /* 0 stands for callers that are not known, between two that are */
	u64 sp;	       /* 0 if it is not known */
	u64 slot;      /* where on the stack `pc` was read from, or 0 */
	bool is_exact; /* `pc` is an instruction's own address, not one to return to */
};

typedef VECTOR(struct unwound_frame) unwound_frames;

/* A walk in progress. After a cut it can go on, given more of the stack. */
struct unwinding {
	const struct arch *arch;
	struct registers registers; /* as they are in the last frame */
	bool sp_is_rough; /* the last step was by frame pointer, where that leaves sp open */
	u32 first_known;  /* mask of the registers that the sample has */
	u64 first_fp;	  /* the frame pointer in the first frame, or 0 */
	struct stack_copy stack;
	unwound_frames frames; /* innermost first */
	/* Code that only its runtime can step over. The walk stops at a frame in it, as broken. */
	struct address_range managed;
};

static inline bool unwinding__is_managed(const struct unwinding *walk, u64 pc)
{
	return pc >= walk->managed.start && pc < walk->managed.end;
}

/* How many entries of its callchain come before the user part. */
size_t sample__kernel_chain_length(const struct sample *sample);

/* Starts a walk at a sample's user registers, reusing `frames`. False if it has none. */
bool unwinding__start(struct unwinding *walk, const struct arch *arch, const struct sample *sample);
/* Appends the frames as a callchain's user part. */
void unwinding__add_to_chain(const struct unwinding *walk, u64_vector *chain);

struct checked_call {
	u64 return_offset, callee_offset;
	u64 object;
};

struct recent_rule {
	struct rule_query query;
	const struct cfi_rule *rule;
};

struct unwinder {
	struct cfi_store *store;
	/* The store's answers, kept here to spare its locks. */
	MAP(struct rule_query, const struct cfi_rule *) rules;
	MAP(struct checked_call, bool) calls;
	struct recent_rule
		*recent; /* by a few bits of the offset: quicker still. NULL until needed */
};

void unwinder__init(struct unwinder *unwinder, struct cfi_store *store);
/* Also serves to drop what is cached: the unwinder stays usable. */
void unwinder__exit(struct unwinder *unwinder);

/* Adds frames for as long as each can be proved, and says why it stopped. */
enum stack_state unwinder__run(struct unwinder *unwinder, const struct task_view *task,
			       struct unwinding *walk);

/*
 * Continues a walk that ended in `state` along the sample's own callchain, which the kernel found
 * by following frame pointers. Returns the new state. The walk cannot be run again after this.
 */
enum stack_state unwinder__follow_chain(struct unwinder *unwinder, const struct task_view *task,
					struct unwinding *walk, const struct sample *sample,
					enum stack_state state);
