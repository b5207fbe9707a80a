#include "util/live/waiter.h"

void kept_stack__set(struct kept_stack *stack, const struct finished_sample *sample,
		     size_t nr_tracing_frames)
{
	stack->chain.count = 0;
	stack->state = sample->state;
	if (sample->chain_length < 2 + nr_tracing_frames)
		return;
	vector__append(&stack->chain, sample->chain,
		       MIN(sample->chain_length, LONGEST_MADE_UP_CHAIN));
	if (nr_tracing_frames)
		vector__splice(&stack->chain, 1, nr_tracing_frames, 0);
}

size_t kept_stack__kernel_length(const struct kept_stack *stack)
{
	size_t length = 0;

	while (length < stack->chain.count && stack->chain.data[length] != PERF_CONTEXT_USER)
		length++;
	return length;
}

u16 kept_stack__lend(const struct kept_stack *stack, struct sample *sample)
{
	const u64_vector *chain = &stack->chain;

	if (chain->count < 2)
		return PERF_RECORD_MISC_USER | STACK_MISSED << STACK_STATE_SHIFT;
	sample->ip = chain->data[1];
	sample->chain = chain->data;
	sample->chain_length = chain->count;
	return (chain->data[0] == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
						      : PERF_RECORD_MISC_USER) |
	       (u16)(stack->state << STACK_STATE_SHIFT);
}

void wait_writer__add(const struct wait_writer *writer, const struct waiter *waiter,
		      const struct wait *wait, const struct kept_stack *stack, struct strbuf *out)
{
	struct sample sample = { .event = waiter->is_preempted ? writer->runnable : writer->blocked,
				 .pid = waiter->pid,
				 .tid = waiter->tid,
				 .cpu = waiter->cpu };
	u16 misc = kept_stack__lend(stack, &sample);

	if (wait->start_ns < wait->end_ns)
		wait__encode(wait, sample, misc, out);
}

struct wait_object wait_writer__object(const struct wait_writer *writer,
				       const struct wait_note *note)
{
	struct wait_object object = wait_site__object(&note->site, note->time_ns);

	if (object.kind != WAIT_ON_FUTEX || !object.owner_tid)
		return object;

	const struct thread *owner =
		machine__view(writer->machine, note->pid, object.owner_tid, note->time_ns).thread;

	if (!owner || owner->tid != object.owner_tid ||
	    (owner->pid != note->pid && !object.shared.device))
		object.owner_tid = 0;
	return object;
}
