/*
 * The stacks of blocked threads, read from outside without waking them. That is the only way for an
 * ordinary user, who gets no samples at context switches; and for anyone, the only way to see the
 * threads that were blocked before the recording began.
 */
#include "util/sampler/extension.h"

#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/event/probe.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#define POLL_NS (2 * NSEC_PER_MSEC)

struct last_switch {
	u64 time_ns;
	s32 pid;
	bool is_unread; /* it blocked then, and its stack has not been read since */
};

struct blocked_threads {
	struct extension base;
	const struct event *event, *first_event;
	MAP(s32, struct last_switch) threads;
	struct strbuf stack;
};

static struct error *open_blocked(const struct sampler_setup *setup, struct extension **opened)
{
	if (!setup->options->off_cpu || !arch__host())
		return NULL;

	struct blocked_threads *blocked = NEW(struct blocked_threads);

	blocked->base = (struct extension){ .type = &blocked_threads_type,
					    .poll_ns = probe__may_watch_kernel() ? 0 : POLL_NS };
	*opened = &blocked->base;
	return NULL;
}

/* Adds the internal event that its samples have. The target's threads count as just blocked. */
static struct error *on_open(struct extension *extension, const struct sampler_setup *setup,
			     struct rings *rings)
{
	struct blocked_threads *blocked = (struct blocked_threads *)extension;
	const struct target *target = &setup->run->target;
	struct header *header = setup->header;
	const struct arch *arch = arch__host();
	struct perf_event_attr attr =
		made_up_attr(PERF_COUNT_SW_DUMMY, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	struct event *event;

	/* The stack pointer comes before the instruction pointer on every architecture. */
	for (size_t bit = 0; bit < arch->nr_sample_regs; bit++)
		if (arch->dwarf_of_sample_reg[bit] == arch->sp ||
		    arch->dwarf_of_sample_reg[bit] == REG_PC)
			attr.sample_regs_user |= BIT(bit);
	blocked->first_event = header->events.data[0];
	TRY(event_table__add_made_up(&header->events, &attr, "blocked", &event));
	event->is_internal = true;
	blocked->event = event;
	for (size_t i = 0; !target->is_command && i < target->threads.count; i++)
		*map__at(&blocked->threads, target->threads.data[i].tid) =
			(struct last_switch){ .pid = target->threads.data[i].pid,
					      .is_unread = true };
	return NULL;
}

static void follow_switches(struct blocked_threads *blocked, const struct strbuf *records,
			    size_t start)
{
	const u16 kind = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	records__for_each(record, records, start) {
		if (record->type != PERF_RECORD_SWITCH)
			continue;

		struct trailer task = trailer__decode(blocked->first_event, record);
		struct last_switch *last = map__at(&blocked->threads, task.tid);

		if (task.time_ns >= last->time_ns)
			*last = (struct last_switch){ .time_ns = task.time_ns,
						      .pid = task.pid,
						      .is_unread = (record->misc & kind) ==
								   PERF_RECORD_MISC_SWITCH_OUT };
	}
}

static void read_thread(struct blocked_threads *blocked, s32 pid, s32 tid, struct strbuf *out)
{
	u64 before[2], after[2];
	struct sample sample = { .event = blocked->event,
				 .pid = pid,
				 .tid = tid,
				 .regs_abi = PERF_SAMPLE_REGS_ABI_64,
				 .regs = before };

	if (!proc__read_blocked_position(pid, tid, before))
		return;
	sample.time_ns = clock__read_ns(blocked->first_event->attr.clockid);
	sample.ip = before[1];
	if (before[0] <= UINT32_MAX && before[1] <= UINT32_MAX)
		sample.regs_abi = PERF_SAMPLE_REGS_ABI_32;
	thread_memory__add_stack(&sample, before[0], &blocked->stack);
	if (proc__read_blocked_position(pid, tid, after) &&
	    memcmp(before, after, sizeof(before)) == 0)
		sample__encode(&sample, PERF_RECORD_MISC_USER, out);
}

/* Appends a sample for each thread that has blocked since the last call, and still is. */
static void on_drain(struct extension *extension, struct strbuf *round, size_t start)
{
	struct blocked_threads *blocked = (struct blocked_threads *)extension;

	if (extension->poll_ns)
		follow_switches(blocked, round, start);
	vector__for_each(thread, &blocked->threads)
		if (thread->value.is_unread)
			read_thread(blocked, thread->value.pid, thread->key, round);
	map__free(&blocked->threads);
}

static void release(struct extension *extension)
{
	struct blocked_threads *blocked = (struct blocked_threads *)extension;

	map__free(&blocked->threads);
	strbuf__exit(&blocked->stack);
	free(blocked);
}

const struct extension_type blocked_threads_type = {
	.open = open_blocked,
	.on_open = on_open,
	.on_drain = on_drain,
	.release = release,
};
