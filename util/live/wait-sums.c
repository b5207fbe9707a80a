#include "util/live/wait-sums.h"

void wait_sums__pick(struct wait_sums *sums, const struct wait_writer *writer,
		     const struct wait_note *note, const struct finished_sample *sample)
{
	struct picked_wait *picked = &sums->picked[!!note->is_preempted];

	kept_stack__set(&picked->stack, sample, note->nr_tracing_frames);
	picked->object = wait_writer__object(writer, note);
	picked->object.owner_tid = 0; /* it was read after the wait */
	picked->waker = wait_note__waker(note);
	picked->waker.time_ns = 0;
	picked->length_ns = note->time_ns - note->since_ns;
}

static struct wait_sum gain_over(const struct wait_sum *sum, const struct wait_sum *earlier)
{
	struct wait_sum gain = *sum;

	if (sum->since_ns != earlier->since_ns)
		return gain;
	gain.since_ns = earlier->until_ns;
	for (size_t i = 0; i < COUNT_OF(gain.count); i++) {
		gain.time_ns[i] -= MIN(earlier->time_ns[i], gain.time_ns[i]);
		gain.count[i] -= MIN(earlier->count[i], gain.count[i]);
	}
	return gain;
}

/* The blocked time goes at the end of the span, and the preempted just before it. */
void wait_sums__add(struct wait_sums *sums, const struct wait_writer *writer, struct waiter waiter,
		    const struct wait_sum *sum, struct strbuf *out)
{
	if (sum->until_ns <= sums->written.until_ns)
		return;

	struct wait_sum gain = gain_over(sum, &sums->written);
	u64 ends_ns[] = { gain.until_ns, gain.until_ns - gain.time_ns[0] };

	sums->written = *sum;
	for (size_t i = COUNT_OF(sums->picked); i--;) {
		const struct picked_wait *picked = &sums->picked[i];
		struct wait wait = { .start_ns = MAX(ends_ns[i] - gain.time_ns[i], gain.since_ns),
				     .end_ns = ends_ns[i],
				     .since_ns = gain.since_ns,
				     .nr_ended = gain.count[i],
				     .picked_ns = picked->length_ns
							  ?: howmany(gain.time_ns[i],
								     MAX(gain.count[i], 1)),
				     .object = picked->object,
				     .waker = picked->waker };

		waiter.is_preempted = i;
		wait_writer__add(writer, &waiter, &wait, &picked->stack, out);
	}
}

void wait_sums__exit(struct wait_sums *sums)
{
	array__for_each(picked, sums->picked)
		vector__free(&picked->stack.chain);
}
