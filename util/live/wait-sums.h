/* Turns the sums of a flood into samples, each with the stack of the thread's last picked wait. */
#pragma once

#include "util/live/waiter.h"

struct picked_wait {
	struct kept_stack stack;
	struct wait_object object;
	struct waker waker;
	u64 length_ns;
};

/* One thread's. All zeroes is empty. */
struct wait_sums {
	struct picked_wait picked[2]; /* blocked, and preempted */
	struct wait_sum written;
};

void wait_sums__pick(struct wait_sums *sums, const struct wait_writer *writer,
		     const struct wait_note *note, const struct finished_sample *sample);
/* A sum may be noted again, and then only what it has gained is written. */
void wait_sums__add(struct wait_sums *sums, const struct wait_writer *writer, struct waiter waiter,
		    const struct wait_sum *sum, struct strbuf *out);
void wait_sums__exit(struct wait_sums *sums);
