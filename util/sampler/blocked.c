#include "util/sampler/blocked.h"

#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

struct error *blocked_threads__init(struct blocked_threads *blocked, struct header *header,
				    const struct target *target)
{
	const struct arch *arch = arch__host();
	struct perf_event_attr attr =
		made_up_attr(PERF_COUNT_SW_DUMMY, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	struct event *event;

	/* The stack pointer comes before the instruction pointer on every architecture. */
	for (size_t bit = 0; arch && bit < arch->nr_sample_regs; bit++)
		if (arch->dwarf_of_sample_reg[bit] == arch->sp ||
		    arch->dwarf_of_sample_reg[bit] == REG_PC)
			attr.sample_regs_user |= BIT(bit);
	blocked->clock = header->events.data[0]->attr.clockid;
	TRY(event_table__add_made_up(&header->events, &attr, "blocked", &event));
	event->is_internal = true;
	blocked->event = arch ? event : NULL;
	for (size_t i = 0; !target->is_command && i < target->threads.count; i++)
		*map__at(&blocked->threads, target->threads.data[i].tid) =
			(struct last_switch){ 0, target->threads.data[i].pid, true };
	return NULL;
}

void blocked_threads__observe(struct blocked_threads *blocked, const struct event_table *events,
			      const struct strbuf *records, size_t start)
{
	const u16 kind = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	records__for_each(record, records, start) {
		if (record->type != PERF_RECORD_SWITCH)
			continue;

		struct trailer task = trailer__decode(events->data[0], record);
		struct last_switch *last = map__at(&blocked->threads, task.tid);

		if (task.time_ns >= last->time_ns)
			*last = (struct last_switch){ task.time_ns, task.pid,
						      (record->misc & kind) ==
							      PERF_RECORD_MISC_SWITCH_OUT };
	}
}

/* The file ends with the stack pointer and the instruction pointer, or says "running". */
static bool read_position(s32 pid, s32 tid, u64 position[2])
{
	AUTO_FREE char *line = file__read_line(PROC_PATH "/%d/task/%d/syscall", pid, tid);

	for (int i = 1; i >= 0; i--) {
		char *space = line ? strrchr(line, ' ') : NULL;

		if (!space)
			return false;
		position[i] = strtoull(space, NULL, 16);
		*space = '\0';
	}
	return position[0];
}

static void read_thread(struct blocked_threads *blocked, s32 pid, s32 tid, struct strbuf *out)
{
	u64 before[2], after[2];
	struct sample sample = { .event = blocked->event,
				 .pid = pid,
				 .tid = tid,
				 .regs_abi = PERF_SAMPLE_REGS_ABI_64,
				 .regs = before };

	if (!read_position(pid, tid, before))
		return;
	sample.time_ns = clock__read_ns(blocked->clock);
	sample.ip = before[1];
	if (before[0] <= UINT32_MAX && before[1] <= UINT32_MAX)
		sample.regs_abi = PERF_SAMPLE_REGS_ABI_32;
	thread_memory__add_stack(&sample, before[0], &blocked->stack);
	if (read_position(pid, tid, after) && memcmp(before, after, sizeof(before)) == 0)
		sample__encode(&sample, PERF_RECORD_MISC_USER, out);
}

void blocked_threads__read(struct blocked_threads *blocked, struct strbuf *out)
{
	vector__for_each(thread, &blocked->threads)
		if (thread->value.is_unread && blocked->event)
			read_thread(blocked, thread->value.pid, thread->key, out);
	map__free(&blocked->threads);
}

void blocked_threads__exit(struct blocked_threads *blocked)
{
	map__free(&blocked->threads);
	strbuf__exit(&blocked->stack);
}
