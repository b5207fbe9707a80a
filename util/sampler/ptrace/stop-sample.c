#include "util/sampler/ptrace/stop-sample.h"

#include "util/task/thread-memory.h"

#define DEEPEST_STACK (8 * MIB)
/* What a stop may read on average, to slow its thread by under 5%. */
#define BYTES_PER_STOP (96 * KIB)

static struct thread_place find_place(const struct thread_reader *reader,
				      const struct tracee *tracee, s32 pid,
				      struct stop_history *history)
{
	struct thread_place place = { .sp = tracee__sp(tracee),
				      .thread_pointer = tracee__thread_pointer(tracee) };

	if (!reader->reads_deep_stacks)
		return place;
	if (tracee->tid != pid)
		history->stack_top = place.thread_pointer;
	else if (!history->stack_top)
		history->stack_top = process__stack_top(pid);
	if (history->stack_top - place.sp <= DEEPEST_STACK)
		place.depth = history->stack_top - place.sp;
	return place;
}

/*
 * One in N is taken, and counts N times, so no time moves from deep stacks to others. A late sample
 * has a better chance rather than a greater weight, which N would magnify.
 */
static bool takes_turn(struct sample *sample, u64 cost, struct stop_history *history)
{
	u64 weight = howmany(cost, BYTES_PER_STOP);

	if (weight <= 1 || !(sample->event->attr.sample_type & PERF_SAMPLE_PERIOD))
		return true;

	u64 usual = MAX(MIN(sample->period, history->last_period ?: sample->period), 1);

	history->last_period = sample->period;
	history->credit += (double)sample->period / (double)weight;
	if (history->credit < (double)usual / 2)
		return false;
	sample->period = MAX(usual, (u64)history->credit);
	history->credit -= (double)sample->period;
	sample->period *= weight;
	return true;
}

/* From the sample's copy of the stack where possible, which saves a system call. */
static bool read_stack(const struct sample *sample, const struct tracee *tracee, u64 address,
		       void *bytes, size_t size)
{
	u64 offset = address - tracee__sp(tracee);

	if (offset >= sample->stack_size || sample->stack_size - offset < size)
		return thread_memory__read(tracee->tid, address, bytes, size) == size;
	memcpy(bytes, sample->stack + offset, size);
	return true;
}

/* As the kernel would. The chain also leads on from a signal's stack, or any other second one. */
static void follow_frame_pointers(struct stop_sample *taken, const struct tracee *tracee)
{
	struct sample *sample = &taken->sample;
	size_t most = MIN(sample->event->attr.sample_max_stack ?: UINT16_MAX, MOST_CHAINED_FRAMES);
	struct {
		u64 next, return_address;
	} frame = { .next = tracee__frame_pointer(tracee) };

	sample->chain = taken->chain;
	taken->chain[sample->chain_length++] = PERF_CONTEXT_USER;
	taken->chain[sample->chain_length++] = sample->ip;
	while (sample->chain_length <= most &&
	       read_stack(sample, tracee, frame.next, &frame, sizeof(frame)))
		taken->chain[sample->chain_length++] = frame.return_address;
}

bool stop_sample__read(struct stop_sample *taken, struct thread_reader *reader,
		       const struct tracee *tracee, struct stop_history *history,
		       struct strbuf *out)
{
	struct sample *sample = &taken->sample;
	u64 fields = sample->event->attr.sample_type;
	struct thread_place place = find_place(reader, tracee, sample->pid, history);

	if (!takes_turn(sample, place.depth + history->script_size, history))
		return false;
	tracee__fill_sample(tracee, sample, taken->registers);
	history->script_size = thread_reader__read(reader, &place, sample, out);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		follow_frame_pointers(taken, tracee);
	return true;
}
