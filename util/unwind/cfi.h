/*
 * Call frame information, compiled into one small rule per address on first use. A store is shared
 * by all the threads that unwind; its rules never change or move.
 */
#pragma once

#include "util/symbol/object.h"
#include "util/unwind/expression.h"

enum recovery_kind {
	SAVED_AT_OFFSET, /* from the canonical frame address (CFA), the caller's stack pointer */
	SAVED_AT_EXPRESSION,
	EQUAL_TO_EXPRESSION,
};

/* How to get one of the caller's registers. Those that have no recovery are unchanged. */
struct recovery {
	u8 reg;
	u8 kind;
	union {
		s64 offset;
		const struct expression *expression;
	};
};

enum frame_kind {
	FRAME_UNDESCRIBED, /* there is no call frame information for the address */
	FRAME_ORDINARY,
	FRAME_SIGNAL,	 /* its "caller" was interrupted, at an exact address */
	FRAME_SIGRETURN, /* the same, but described by the architecture and not by a rule */
	FRAME_OUTERMOST, /* an entry point, or the start of a thread */
};

struct cfi_rule {
	u8 kind;
	u8 cfa_reg;
	u8 nr_recoveries;
	s64 cfa_offset;
	const struct expression *cfa_expression; /* if not NULL, replaces the register and offset */
	struct recovery recoveries[];
};

struct cfi_store;

struct cfi_store *cfi_store__new(void);
/* Must come before the objects are deleted. */
void cfi_store__delete(struct cfi_store *store);

/* For an object that is about to be dropped. No unwinder may still have its rules. */
void cfi_store__forget(struct cfi_store *store, u32 object);

const struct cfi_rule *cfi_store__rule(struct cfi_store *store, struct object *object, u64 offset);

struct call_site {
	bool is_call; /* the instruction before the offset is one, as it is for a true return
			 address */
	s64 distance; /* from the offset to a direct call's target, else 0 */
};

struct call_site cfi_store__call_before(struct cfi_store *store, struct object *object, u64 offset);
