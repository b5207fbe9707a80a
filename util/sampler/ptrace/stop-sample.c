#include "util/sampler/ptrace/stop-sample.h"

#include "util/task/thread-memory.h"

#define DEEPEST_STACK (8 * MIB)
/* What a stop may read on average, to slow its thread by under 5%. */
#define BYTES_PER_STOP (96 * KIB)

static struct script_registers script_registers_of(const struct tracee *tracee)
{
	return (struct script_registers){
		.pc = tracee__ip(tracee),
		.sp = tracee__sp(tracee),
		.fp = tracee__frame_pointer(tracee),
		.thread_pointer = tracee__thread_pointer(tracee),
#ifdef __x86_64__
		.r9 = tracee->regs.r9,
		.r12 = tracee->regs.r12,
		.r13 = tracee->regs.r13,
#endif
	};
}

static struct thread_place find_place(const struct thread_reader *reader,
				      const struct tracee *tracee, s32 pid,
				      struct stop_history *history)
{
	struct thread_place place = { .registers = script_registers_of(tracee) };

	if (!reader->reads_deep_stacks)
		return place;
	if (tracee->tid != pid)
		history->stack_top = place.registers.thread_pointer;
	else if (!history->stack_top)
		history->stack_top = process__stack_top(pid);
	if (history->stack_top - place.registers.sp <= DEEPEST_STACK)
		place.depth = history->stack_top - place.registers.sp;
	return place;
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

	if ((fields & PERF_SAMPLE_PERIOD) && sample->period) {
		sample->period =
			thinning__period(&history->thinning, sample->period,
					 place.depth + history->script_size, BYTES_PER_STOP);
		if (!sample->period)
			return false;
	}
	tracee__fill_sample(tracee, sample, taken->registers);
	history->script_size = thread_reader__read(reader, &place, sample, out);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		follow_frame_pointers(taken, tracee);
	return true;
}
