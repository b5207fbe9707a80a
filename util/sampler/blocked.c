/*
 * The stacks of blocked threads, read from outside without waking them. That is the only way for an
 * ordinary user, who gets no samples at context switches; and for anyone, the only way to see the
 * threads that were blocked before the recording began. Without BPF, it also tells what they wait
 * on.
 */
#include "util/sampler/extension.h"

#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/base/pool.h"
#include "util/event/trial.h"
#include "util/sampler/blocked-sites.h"
#include "util/sampler/thread-reader.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#define POLL_NS (2 * NSEC_PER_MSEC)
/* A process's runtime is recognized within this time of its start, or of the recording's. */
#define RECOGNITION_NS (5 * NSEC_PER_SEC)
/* A thread may block hundreds of times a second. */
#define DEEPEST_STACK MIB

struct last_switch {
	u64 time_ns;
	s32 pid;
	bool is_unread;	  /* it blocked then, and its stack has not been read since */
	bool was_sampled; /* so only what it waits on is to be read */
};

struct blocked_threads {
	struct extension base;
	const struct event_table *events;
	const struct event *event, *first_event;
	bool has_switch_samples;
	struct blocked_sites sites;
	MAP(s32, struct last_switch) threads;
	MAP(s32, struct last_switch) read_natively; /* to be read again if a runtime turns up */
	u64 review_at_ns;

	pthread_mutex_t lock; /* over these */
	struct thread_reader reader;
	bool has_new_layout;
};

static struct error *open_blocked(const struct sampler_setup *setup, struct extension **opened)
{
	if (!setup->options->off_cpu || !arch__host())
		return NULL;

	struct blocked_threads *blocked = NEW(struct blocked_threads);

	blocked->base.type = &blocked_threads_type;
	blocked->has_switch_samples = trial__may_watch_kernel();
	pthread_mutex_init(&blocked->lock, NULL);
	*opened = &blocked->base;
	return NULL;
}

/* Adds the internal event that its samples have. */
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
	attr.sample_stack_user = LARGEST_READ_STACK;
	TRY(thread_reader__init(&blocked->reader, setup->options, &header->events));
	TRY(blocked_sites__init(&blocked->sites, &header->events));
	blocked->events = &header->events;
	blocked->first_event = header->events.data[0];
	TRY(event_table__add_made_up(&header->events, &attr, "blocked", &event));
	event->is_internal = true;
	blocked->event = event;
	if (event_table__traces_waits(&header->events))
		return NULL;
	extension->poll_ns = target->is_cpu_wide && !target->threads.count ? 0 : POLL_NS;
	/* The target's threads count as just blocked. */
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
		if (record->type == PERF_RECORD_EXIT)
			blocked_sites__forget(&blocked->sites, task_record__decode(record).tid);
		if (record->type != PERF_RECORD_SWITCH)
			continue;

		struct trailer task = trailer__decode(blocked->first_event, record);
		struct last_switch *last = map__at(&blocked->threads, task.tid);

		blocked_sites__forget(&blocked->sites, task.tid);
		if (task.time_ns >= last->time_ns)
			*last = (struct last_switch){ .time_ns = task.time_ns,
						      .pid = task.pid,
						      .was_sampled = blocked->has_switch_samples,
						      .is_unread = (record->misc & kind) ==
								   PERF_RECORD_MISC_SWITCH_OUT };
	}
}

static void follow_notes(struct blocked_threads *blocked, const struct strbuf *records,
			 size_t start)
{
	struct sample sample;

	records__for_each(record, records, start) {
		if (!wait_notes__find(blocked->events, record, &sample))
			continue;

		struct wait_note note = wait_note__decode(&sample);

		if (note.kind == NOTE_UNDER_WAY)
			*map__at(&blocked->threads, note.tid) =
				(struct last_switch){ .pid = note.pid, .is_unread = true };
		else if (note.kind == NOTE_END)
			blocked_sites__forget(&blocked->sites, note.tid);
	}
}

/* Most threads need nothing but the sample's own copy of the stack. */
static struct thread_place find_place(const struct thread_reader *reader, s32 pid, s32 tid, u64 sp)
{
	u8 byte;
	bool may_be_deep = thread_memory__read(tid, sp + LARGEST_READ_STACK, &byte, 1);
	struct thread_place place = { .registers.sp = sp };

	if (may_be_deep || map__find(&reader->layouts, pid))
		place.registers.thread_pointer = thread__find_pointer(tid);

	u64 top = may_be_deep && tid == pid ? process__stack_top(pid)
					    : place.registers.thread_pointer;

	if (top - sp <= DEEPEST_STACK)
		place.depth = top - sp;
	return place;
}

/*
 * A script can block at the same native place under other frames, so it must not have run at all.
 */
static struct cpu_usage read_usage(const struct blocked_threads *blocked, s32 pid, s32 tid)
{
	struct cpu_usage usage = { 0 };

	if (!map__find(&blocked->reader.layouts, pid))
		return usage;

	AUTO_FD proc = proc__open();
	struct thread_files files = { .proc = proc, .tid = tid };

	thread_files__read_usage(&files, &usage);
	thread_files__close(&files);
	return usage;
}

static bool is_still_in(s32 pid, s32 tid, const struct blocked_call *call)
{
	struct blocked_call now;

	return proc__read_blocked_call(pid, tid, &now) && memcmp(call, &now, sizeof(now)) == 0;
}

/* The calls of 32-bit programs have other numbers. */
static bool is_32_bit(const struct blocked_call *call)
{
	return call->position[0] <= UINT32_MAX && call->position[1] <= UINT32_MAX;
}

static void read_site(struct blocked_threads *blocked, s32 pid, s32 tid, struct strbuf *out)
{
	struct blocked_call call;

	if (!proc__read_blocked_call(pid, tid, &call) || is_32_bit(&call))
		return;

	u64 time_ns = clock__read_ns(blocked->first_event->attr.clockid);

	if (is_still_in(pid, tid, &call))
		blocked_sites__read(&blocked->sites, pid, tid, &call, time_ns, out);
}

static void read_thread(struct blocked_threads *blocked, s32 pid, s32 tid, struct strbuf *out)
{
	struct blocked_call call;
	size_t start = out->count;
	struct cpu_usage usage = read_usage(blocked, pid, tid);
	struct sample sample = { .event = blocked->event,
				 .pid = pid,
				 .tid = tid,
				 .regs_abi = PERF_SAMPLE_REGS_ABI_64,
				 .regs = call.position };

	if (!proc__read_blocked_call(pid, tid, &call))
		return;
	sample.time_ns = clock__read_ns(blocked->first_event->attr.clockid);
	sample.ip = call.position[1];
	if (is_32_bit(&call))
		sample.regs_abi = PERF_SAMPLE_REGS_ABI_32;
	else
		blocked_sites__read(&blocked->sites, pid, tid, &call, sample.time_ns, out);

	struct thread_place place = find_place(&blocked->reader, pid, tid, call.position[0]);

	thread_reader__read(&blocked->reader, &place, &sample, out);
	if (!is_still_in(pid, tid, &call) ||
	    read_usage(blocked, pid, tid).nr_turns != usage.nr_turns) {
		out->count = start;
		blocked_sites__forget(&blocked->sites, tid);
		thread_reader__forget(&blocked->reader);
		return;
	}
	sample__encode(&sample, PERF_RECORD_MISC_USER, out);
	if (!map__find(&blocked->reader.layouts, pid))
		*map__at(&blocked->read_natively, tid) = (struct last_switch){
			.time_ns = clock__now_ns(), .pid = pid, .is_unread = true
		};
}

static void review_native_reads(struct blocked_threads *blocked)
{
	u64 now_ns = clock__now_ns();

	if (!blocked->has_new_layout && now_ns < blocked->review_at_ns)
		return;
	for (size_t i = blocked->read_natively.count; i--;) {
		s32 tid = blocked->read_natively.data[i].key;
		struct last_switch read = blocked->read_natively.data[i].value;
		bool has_layout = map__find(&blocked->reader.layouts, read.pid);

		if (has_layout)
			*map__at(&blocked->threads, tid) = read;
		if (has_layout || read.time_ns + RECOGNITION_NS < now_ns)
			map__remove(&blocked->read_natively, tid);
	}
	blocked->has_new_layout = false;
	blocked->review_at_ns = now_ns + RECOGNITION_NS;
}

/* Appends a sample for each thread that has blocked since the last call, and still is. */
static void on_drain(struct extension *extension, struct strbuf *round, size_t start)
{
	struct blocked_threads *blocked = (struct blocked_threads *)extension;
	LOCK(&blocked->lock);

	if (extension->poll_ns)
		follow_switches(blocked, round, start);
	else
		follow_notes(blocked, round, start);
	blocked_sites__follow_owners(&blocked->sites, round);
	review_native_reads(blocked);
	vector__for_each(thread, &blocked->threads)
		if (thread->value.is_unread)
			(thread->value.was_sampled ? read_site : read_thread)(
				blocked, thread->value.pid, thread->key, round);
	map__free(&blocked->threads);
}

/* The samples of running threads are left to other extensions. */
static bool read_frames(struct extension *extension, s32 pid, const struct script_layout *layout)
{
	struct blocked_threads *blocked = (struct blocked_threads *)extension;
	LOCK(&blocked->lock);

	thread_reader__set_layout(&blocked->reader, pid, layout);
	blocked->has_new_layout |= layout != NULL;
	return false;
}

static void release(struct extension *extension)
{
	struct blocked_threads *blocked = (struct blocked_threads *)extension;

	map__free(&blocked->threads);
	map__free(&blocked->read_natively);
	blocked_sites__exit(&blocked->sites);
	thread_reader__exit(&blocked->reader);
	free(blocked);
}

const struct extension_type blocked_threads_type = {
	.open = open_blocked,
	.on_open = on_open,
	.on_drain = on_drain,
	.read_frames = read_frames,
	.release = release,
};
