/*
 * Tells what kind of lock a thread waited for. The kernel sees only futexes, so this goes by the
 * names in the stack as well as by how the thread waited.
 */
#pragma once

#include "util/data/wait.h"
#include "util/hist/names.h"

enum lock_kind {
	LOCK_NONE,
	LOCK_MUTEX,
	LOCK_RWLOCK,
	LOCK_SEMAPHORE,
	LOCK_KERNEL_MUTEX,
	LOCK_KERNEL_RWSEM,
	LOCK_KERNEL_OTHER,
	/* With these a thread waits for news, not for its turn. */
	LOCK_CONDITION,
	LOCK_FUTEX, /* any other use of one, such as joining or parking a thread */
	NR_LOCK_KINDS
};

const char *lock_kind__name(enum lock_kind kind);

static inline bool lock_kind__is_contention(enum lock_kind kind)
{
	return kind != LOCK_NONE && kind < LOCK_CONDITION;
}

static inline bool lock_kind__is_kernels(enum lock_kind kind)
{
	return kind >= LOCK_KERNEL_MUTEX && kind <= LOCK_KERNEL_OTHER;
}

/* A variable that is no larger than this is taken to be one lock of the kind, and nothing else. */
static inline size_t lock_kind__size(enum lock_kind kind)
{
	return kind == LOCK_RWLOCK	? sizeof(pthread_rwlock_t)
	       : kind == LOCK_CONDITION ? sizeof(pthread_cond_t)
					: 0;
}

/* What a stack says of the wait at its end. */
struct lock_call {
	enum lock_kind kind, kernel_kind;
	/* The innermost functions that are no part of a lock's implementation, or NO_ID. */
	u32 caller, kernel_caller;
};

struct lock_classifier {
	const struct names *names;
	const u32_vector *frame_ids; /* from names__resolve_profile() */
	VECTOR(u8) roles;	     /* by function */
};

struct lock_call lock_classifier__read(struct lock_classifier *classifier, struct id_list stack);
void lock_classifier__exit(struct lock_classifier *classifier);

/* Also gives all the futexes of one lock the same address. */
enum lock_kind lock_call__identify(const struct lock_call *call, struct wait_object *object);
