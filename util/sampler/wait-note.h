/*
 * Notes: what a sampler tells about a wait beyond its switches. Each is the raw payload of a sample
 * of an internal event, and never reaches a file. BPF programs include this header too.
 */
#pragma once

#ifndef __bpf__
#include "util/base/types.h"
#endif

#include "util/data/wait-kinds.h"

enum wait_note_kind {
	NOTE_FIRST_RUN,
	NOTE_BEGIN,	/* a thread leaves the CPU. The sample has its stack */
	NOTE_UNDER_WAY, /* a wait of which no note told. The sample has the kernel's stack */
	NOTE_SITE,	/* what a blocked thread waits on, read from outside */
	NOTE_WAKEUP,	/* the sample has the waker's stack */
	NOTE_END,	/* the thread runs again. If its begin had no note, this has the stack */
	NOTE_FLOOD,	/* from now on the thread's short waits are summed */
	NOTE_PICK,	/* as NOTE_END, of a wait that is in a sum and stands for those to come */
	NOTE_SUM,
	NOTE_PAUSE, /* for all threads: their waits are no longer followed */
};

/* The system call or the kernel lock that a thread is blocked in. */
struct wait_site {
	u64 call, arguments[3];
	u32 memory[6]; /* at the futex, or the operations on semaphores; zeroes if unreadable */
	struct shared_place shared;
	u64 lock_address;
	u32 lock_flags;
	s32 lock_owner;
};

#define NO_CALL ((u64)-1)

struct noted_waker {
	u64 time_ns;
	s32 pid, tid;
	u32 kind;
	u32 is_outsider; /* it is not watched, so no record tells its name */
	char comm[16];
};

/* Sums never cross a multiple of this, and no longer wait is summed. */
#define SUM_SPAN_NS 10000000ULL

/* Each pair has the blocked waits, then the preempted ones. It may grow after it was noted. */
struct wait_sum {
	u64 since_ns, until_ns; /* `since_ns` is 0 if it is empty */
	u32 time_ns[2], count[2];
};

struct wait_note {
	u8 kind;
	u8 is_preempted;
	u8 nr_tracing_frames; /* at the top of the sample's kernel stack */
	s32 pid, tid;	      /* of the thread that waits */
	u64 since_ns, time_ns;
	struct noted_waker waker;
	union {
		struct wait_site site;
		struct wait_sum sum;
		u64 weight_ns; /* of a wakeup */
	};
};
