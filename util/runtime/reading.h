/*
 * Readings: what is read from a thread at the instant of a sample, beyond what the kernel copies.
 *
 * Each is the raw payload of a sample of an internal event, with the thread and the time of the
 * sample that it belongs to. They never reach a file. BPF programs include this header too.
 */
#pragma once

#ifndef __bpf__
#include "util/base/types.h"
#endif

#include "util/runtime/node/layout.h"
#include "util/runtime/python/layout.h"

enum reading_kind {
	READING_STACK,	  /* a piece of the stack. `value` is its address; the pieces ascend */
	READING_FRAMES,	  /* struct raw_frame[], innermost first. `value` is a frames_status */
	READING_FUNCTION, /* the runtime's own description of the function whose id is `value` */
	READING_SKIPPED,  /* `value` is what to add to the period, for samples that were skipped */
	READING_REFUSED,  /* there are no frames, and `value` is the enum script_failure */
};

enum frames_status {
	FRAMES_GO_ON, /* in the next reading */
	FRAMES_END,
	FRAMES_TOO_DEEP,
	FRAMES_CHANGING,
	FRAMES_NEED_REGISTERS,
};

struct reading {
	u32 kind;
	u32 size; /* of the bytes that follow */
	u64 value;
};

/* A script frame as the runtime has it, or where on the native stack the frames before it lie. */
struct raw_frame {
	u64 id; /* of a function or its code. In a mark: an address in the native frame, or 0 */
	u32 position; /* in the code */
	u32 is_mark;
};

/* A thread's user registers. Those that are not known are 0. */
struct script_registers {
	u64 pc, sp, fp;
	u64 thread_pointer; /* locates its local storage */
	u64 r9, r12, r13;   /* of x86-64 */
};

enum script_engine {
	ENGINE_CPYTHON,
	ENGINE_V8,
};

/* All that it takes to read one process's script frames. */
struct script_layout {
	u64 serial; /* never used twice, so that no other process's functions have the same ids */
	u64 engine; /* enum script_engine */
	union {
		struct python_layout python;
		struct v8_layout v8;
	};
};

enum {
	MOST_SCRIPT_FRAMES = 7000,
	FRAMES_PER_READING = 1024,
	LARGEST_READING = 32 * 1024,
};
