/* What the parts of the observer of waits share: a thread's stack, and samples made from it. */
#pragma once

#include "util/live/observer.h"
#include "util/machine/machine.h"
#include "util/sampler/wait-notes.h"

/* All zeroes is a stack that was missed. */
struct kept_stack {
	u64_vector chain;
	enum stack_state state;
};

/* Leaves out the frames that tracing put on top. */
void kept_stack__set(struct kept_stack *stack, const struct finished_sample *sample,
		     size_t nr_tracing_frames);
/* The entries before the user's, with their context marker. */
size_t kept_stack__kernel_length(const struct kept_stack *stack);
/* Gives the sample the stack, and returns its record's `misc`. */
u16 kept_stack__lend(const struct kept_stack *stack, struct sample *sample);

struct waiter {
	s32 pid, tid, cpu;
	bool is_preempted;
};

struct wait_writer {
	struct event *blocked, *runnable;
	const struct machine *machine;
};

void wait_writer__add(const struct wait_writer *writer, const struct waiter *waiter,
		      const struct wait *wait, const struct kept_stack *stack, struct strbuf *out);
/* What the note's thread waits on, with an owner only if there is such a thread. */
struct wait_object wait_writer__object(const struct wait_writer *writer,
				       const struct wait_note *note);

static inline struct waker wait_note__waker(const struct wait_note *note)
{
	const struct noted_waker *waker = &note->waker;

	if (note->is_preempted || !waker->kind)
		return (struct waker){ .kind = WAKER_UNKNOWN };
	return (struct waker){ .kind = waker->kind,
			       .pid = waker->pid,
			       .tid = waker->tid,
			       .time_ns = MAX(waker->time_ns, note->since_ns) };
}
