/*
 * How an entry is paired with its exit, for system calls and functions alike. BPF programs include
 * this header too, and keep open calls in maps of their own; pairing.h does that in prof.
 *
 * A call is known by its place, which is the same at its entry and at its exit. No stack of calls
 * is kept, so one that never returns, as after an exception or longjmp, disturbs no other. It stays
 * open until the next entry at its place.
 */
#pragma once

#ifndef __bpf__
#include "util/base/types.h"
#endif

/* For a system call only `task` is set, to the thread. */
struct call_place {
	u32 task; /* for a function, the process: coroutines move between threads */
	u32 function;
	u64 goroutine; /* or 0 */
	u64 position;  /* the stack pointer, or in Go, whose stacks move, its distance from the top
			*/
};

/* All zeroes is a place where no call is open. */
struct open_call {
	u64 start_ns;
	u64 counted_ns; /* the running total at its entry */
};

struct call_time {
	u64 start_ns, ns;
	u64 new_ns; /* the part that no call of the same function within it has counted */
};

/* What a function's running total is kept under. */
static inline struct call_place call_place__of_total(struct call_place place, u32 tid)
{
	place.task = place.goroutine ? place.task : tid;
	place.position = 0;
	return place;
}

static inline bool open_call__is_open(const struct open_call *call)
{
	return call->start_ns;
}

/*
 * `counted_ns` is a running total that the caller keeps for each function in each thread or
 * goroutine, so that recursion counts no time twice. It is NULL for calls that cannot nest.
 *
 * Returns whether it took the place of a call that never returned.
 */
static inline bool open_call__enter(struct open_call *call, u64 time_ns, const u64 *counted_ns)
{
	bool was_open = open_call__is_open(call);

	*call = (struct open_call){ .start_ns = time_ns,
				    .counted_ns = counted_ns ? *counted_ns : 0 };
	return was_open;
}

/* False if its entry was not seen. */
static inline bool open_call__leave(struct open_call *call, u64 time_ns, u64 *counted_ns,
				    struct call_time *time)
{
	if (!open_call__is_open(call))
		return false;

	u64 ns = time_ns > call->start_ns ? time_ns - call->start_ns : 0;
	/* A coroutine that has moved meets another thread's total. */
	u64 inner_ns = counted_ns ? *counted_ns - call->counted_ns : 0;

	*time = (struct call_time){ .start_ns = call->start_ns,
				    .ns = ns,
				    .new_ns = inner_ns <= ns ? ns - inner_ns : ns };
	if (counted_ns)
		*counted_ns += time->new_ns;
	call->start_ns = 0;
	return true;
}
