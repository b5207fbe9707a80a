/*
 * One small rule for each address, which says how to find the caller. It is made on first use, from
 * call frame information (CFI) or else from the machine code. A store is shared by all the threads
 * that unwind; its rules never change or move.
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
	FRAME_UNDESCRIBED, /* neither CFI nor the code gives a rule */
	FRAME_ORDINARY,
	FRAME_SIGNAL,	   /* its "caller" was interrupted, at an exact address */
	FRAME_SIGRETURN,   /* the same, but described by the architecture and not by a rule */
	FRAME_OUTERMOST,   /* the start of a process, a thread or a fiber */
	FRAME_OTHER_STACK, /* its caller is on another stack */
	FRAME_NO_CALL,	   /* a supposed return address that follows no call */
};

struct cfi_rule {
	u8 kind;
	u8 cfa_reg;
	u8 nr_recoveries;
	u8 frame_pointer; /* an enum frame_pointer_use */
	bool is_derived;  /* from the machine code */
	bool is_go;
	bool keeps_cfa_reg; /* the call leaves it alone, though the ABI does not promise that */
	u32 lost;	    /* mask of the caller's registers that cannot be had */
	s64 cfa_offset;
	const struct expression *cfa_expression; /* if not NULL, replaces the register and offset */
	struct recovery recoveries[];
};

enum rule_source {
	RULE_BEST,
	RULE_FROM_CODE,	 /* ignores CFI */
	RULE_FROM_ENTRY, /* likewise; see derive__layout_from_entry() */
};

/* Two whole words, which makes it a key that is quick to build and to hash. */
struct rule_query {
	u64 offset; /* of the instruction or the return address, in the object */
	u64 object : 32;
	u64 is_exact : 1;
	u64 source : 31;
};

struct cfi_store;

struct cfi_store *cfi_store__new(void);
/* Must come before the objects are deleted. */
void cfi_store__delete(struct cfi_store *store);

/* For an object that is about to be dropped. No unwinder may still have its rules. */
void cfi_store__forget(struct cfi_store *store, u32 object);

const struct cfi_rule *cfi_store__rule(struct cfi_store *store, struct object *object,
				       struct rule_query query);

/*
 * Whether a call ends at `return_offset` and can lead to `callee_offset`, which is 0 for code in
 * another object.
 */
bool cfi_store__may_have_called(struct cfi_store *store, struct object *object, u64 return_offset,
				u64 callee_offset);
/* From `return_offset` to the target of the direct call that ends there. Else 0. */
s64 cfi_store__call_distance(struct object *object, u64 return_offset);
