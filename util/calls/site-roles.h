/*
 * What it means to the timed functions when a thread passes a probed instruction. BPF programs
 * include this header too.
 */
#pragma once

#include "arch/x86/condition.h"
#include "util/calls/open-call.h"

enum role_kind {
	ROLE_ENTRY,
	ROLE_RETURN,
	ROLE_CUT,  /* a jump to code that finishes the call, but is not probed */
	ROLE_LOOP, /* a jump to the entry, which then begins no new call */
};

enum {
	MOST_ROLES = 8,
	MOST_TIMED_FUNCTIONS = 1024,
	SMALLEST_PAGE = 4096,
	GO_STACK_TOP_OFFSET = 8, /* in a goroutine's `g` */
};

struct site_role {
	u16 function;
	u8 kind;
	u8 is_conditional, condition; /* as x86__condition_holds() takes it */
	u8 is_go;
	/*
	 * The function's tail jumps lead to returns that other calls use too. One of those must not
	 * end a call that was abandoned at the same depth.
	 */
	u8 checks_caller;
	/*
	 * The stack pointer at the entry is this much above the present one, or the frame pointer.
	 */
	u8 uses_frame_pointer;
	s32 frame_size;
};

/* Entries come first. */
struct site_roles {
	struct site_role items[MOST_ROLES];
	u32 count;
};

/* Tells apart the sites of one event. It is the same for a site's address and its offset. */
static inline u32 place_in_page(u64 address)
{
	return address % SMALLEST_PAGE;
}

/* A thread at a site. */
struct site_hit {
	u32 pid, tid;
	u64 time_ns, flags, stack_pointer, frame_pointer;
	u64 goroutine, go_position;
	u32 return_address; /* its low half, which arm64 does not sign */
};

struct function_counts {
	u64 entries, cut;
};

/* A call that has ended. */
struct call_span {
	u64 start_ns, end_ns;
	u64 goroutine;
	s32 pid, tid;
};

static inline bool site_role__applies(const struct site_role *role, const struct site_hit *hit)
{
	return !role->is_conditional || x86__condition_holds(role->condition, hit->flags);
}

static inline u64 site_role__entry_stack(const struct site_role *role, const struct site_hit *hit)
{
	return (role->uses_frame_pointer ? hit->frame_pointer : hit->stack_pointer) +
	       (u64)(s64)role->frame_size;
}

static inline struct call_place site_role__place(const struct site_role *role,
						 const struct site_hit *hit)
{
	struct call_place place = { .task = hit->pid, .function = role->function };

	place.goroutine = role->is_go ? hit->goroutine : 0;
	place.position = place.goroutine ? hit->go_position : site_role__entry_stack(role, hit);
	if (role->checks_caller)
		place.position ^= (u64)hit->return_address << 32;
	return place;
}

/* During a pause, a call can end and another begin at its place, both unseen. */
static inline bool call_time__spans_pause(const struct call_time *time, u64 resumed_ns)
{
	return resumed_ns > time->start_ns && resumed_ns <= time->start_ns + time->ns;
}
