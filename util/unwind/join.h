/*
 * Completes stacks that are deeper than the kernel's copy.
 *
 * The outer part of such a stack is read from the running process, a moment after the sample. That
 * alone proves little: two callers with frames of one size look the same from below. So a stack is
 * joined only at a frame whose outer part has looked the same in several such readings in a row,
 * and has never looked different. Otherwise it stays cut, which is better than a wrong caller.
 */
#pragma once

#include "util/unwind/unwinder.h"

struct joiner;

/* Reads a thread's memory as it is now. Returns how many bytes it got. */
typedef size_t memory_reader(s32 tid, u64 address, void *buffer, size_t size);

struct joiner *joiner__new(memory_reader *read_memory);
void joiner__delete(struct joiner *joiner);

/* Lets time pass: each thread is read at most once between two calls. */
void joiner__tick(struct joiner *joiner);
/* Takes a walk that ended in STACK_CUT, and returns STACK_INFERRED if it added the rest. */
enum stack_state joiner__complete(struct joiner *joiner, struct unwinder *unwinder,
				  const struct task_view *task, s32 tid, struct unwinding *walk);
/* A whole stack can show that a frame has more than one outer part. */
void joiner__learn(struct joiner *joiner, s32 tid, const struct unwinding *whole);
void joiner__forget(struct joiner *joiner, s32 tid);
