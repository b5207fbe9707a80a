/* What waits.bpf.c and its loader agree on. */
#pragma once

#include "util/sampler/bpf/watching.h"
#include "util/sampler/wait-note.h"

struct wait_settings {
	struct watch_settings watch;
	u64 short_ns; /* in a flood, shorter waits are summed. At most SUM_SPAN_NS */
	u32 futex_call, semop_call, semtimedop_call;
	u32 page_shift;
};

/* It changes while the programs run. */
struct wait_control {
	u32 is_enabled;
	u32 starting_tid;    /* its exec enables them */
	u32 has_late_stacks; /* a stack can be had at the end of a wait, without which none are
				summed */
};

/* A bucket that events fill and time drains, and that tells whether they come fast. */
struct pace {
	u64 empty_at_ns;
};

struct picking {
	u64 left_ns;   /* of summed time, until the next point */
	u64 period_ns; /* from that point to the one after */
	u64 last_ns;   /* when a wait was last picked */
};

struct watched_thread {
	s32 pid;
	u8 is_new; /* it has yet to run */
	u8 is_preempted;
	u8 has_begin_note;
	u8 is_flooding;
	u8 was_found_waiting; /* when prof began to watch, so its state is not known */
	u64 out_since_ns;     /* 0 while it runs */
	struct noted_waker waker;
	u64 lock_address;
	u32 lock_flags;

	struct pace pace;
	struct wait_sum sum;
	struct picking picking[2]; /* of blocked waits, and of preempted ones */
};

/* What the iterator gives for each blocked thread whose wait has had no note. */
struct blocked_thread {
	s32 pid, tid;
	u64 since_ns;
	u32 is_flooding;
	u32 nr_frames;
	u64 frames[48];
};

/* The kernel's functions that the tracepoints are in. */
struct traced_functions {
	u64 schedule, wake_up;
};

/* Each has an event and a map of outputs. */
enum note_form {
	WITHOUT_STACK,
	WITH_KERNEL_STACK,
	WITH_STACK,
	NR_NOTE_FORMS
};

/* The programs that a note with a stack passes through. The first may be absent. */
enum note_step {
	STEP_TAKE_READINGS,
	STEP_WRITE_NOTE,
	NR_NOTE_STEPS
};
