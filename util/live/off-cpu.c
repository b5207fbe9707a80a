#include "util/live/off-cpu.h"

#include "util/base/clock.h"
#include "util/live/wait-sums.h"
#include "util/sampler/heap/notes.h"
#include "util/task/proc.h"
#include "util/unwind/unwinder.h"

#define PART_NS (200 * NSEC_PER_MSEC)
#define IDLE_NS (10 * NSEC_PER_MSEC)

enum {
	/* Checking on threads after a loss takes at most about this share of a CPU. */
	REST_PER_CHECK = 20
};

struct waiting_thread {
	struct waiter waiter;
	bool has_switched, has_exited;
	/* Its `start_ns` is 0 while the thread runs, and moves on as parts are written. */
	struct wait wait;

	/* Its latest stack. That of an ordinary sample can stand only for a preemption. */
	struct kept_stack stack;
	bool stack_is_of_wait, stack_was_read; /* a later reading may have script frames too */
	u64 position[2]; /* where that wait is: the stack pointer and the instruction pointer */
	u64_vector kernel_frames; /* of a wait under way, to go with a stack that was read */

	struct wait_sums sums;

	/* Records were lost in this span, and nothing has shown since what the thread did then. */
	u64 doubt_from_ns, doubt_until_ns;
};

struct off_cpu {
	struct observer base;
	struct wait_writer writer;
	struct event *wakeups;	   /* NULL unless notes tell of the waits */
	struct event *of_switches; /* NULL if the kernel's records of switches are there */
	MAP(s32, struct waiting_thread) threads;
	bool splits_waits;
	u64 next_split_ns, next_check_ns;
	MAP(s32, u64) latest_by_cpu;   /* the time of each ring's latest record */
	struct interner kernel_stacks; /* at which threads have blocked */
	struct unwinding scratch;
	struct kept_stack joined;
};

static struct waiting_thread *thread_of(struct off_cpu *off_cpu, s32 pid, s32 tid)
{
	struct waiting_thread *thread = map__at(&off_cpu->threads, tid);

	thread->waiter.pid = pid;
	thread->waiter.tid = tid;
	return thread;
}

/* Stacks. */

static void keep_stack(struct off_cpu *off_cpu, struct waiting_thread *thread,
		       const struct finished_sample *sample, size_t nr_tracing_frames)
{
	struct unwinding *start = &off_cpu->scratch;

	kept_stack__set(&thread->stack, sample, nr_tracing_frames);
	thread->stack_is_of_wait = sample->raw->event->is_internal;
	thread->stack_was_read = attr__is_dummy(&sample->raw->event->attr);

	bool is_known =
		thread->stack_is_of_wait && unwinding__start(start, arch__host(), sample->raw);

	thread->position[0] = is_known ? start->registers.value[start->arch->sp] : 0;
	thread->position[1] = is_known ? start->frames.data[0].pc : 0;
}

static void learn_kernel_stack(struct off_cpu *off_cpu, const struct waiting_thread *thread)
{
	size_t length = kept_stack__kernel_length(&thread->stack);

	if (length && !thread->waiter.is_preempted)
		interner__add(&off_cpu->kernel_stacks, thread->stack.chain.data,
			      length * sizeof(u64));
}

/*
 * The kernel leaves the scheduler's frames out of a blocked thread's stack. Another wait that went
 * through the same call has them, and without one there is nothing that the stack should match.
 */
static void add_scheduler_frames(const struct off_cpu *off_cpu, u64 caller, u64_vector *chain)
{
	vector__for_each(stack, &off_cpu->kernel_stacks.items) {
		const u64 *frames = stack->bytes;

		for (size_t i = 0; i < stack->size / sizeof(u64); i++) {
			if (frames[i] == caller) {
				vector__append(chain, frames, i);
				return;
			}
		}
	}
	vector__push(chain, PERF_CONTEXT_KERNEL);
}

static const struct kept_stack *stack_of_wait(struct off_cpu *off_cpu,
					      const struct waiting_thread *thread)
{
	const u64_vector *kernel = &thread->kernel_frames;
	struct kept_stack *joined = &off_cpu->joined;
	bool has_stack = thread->stack_is_of_wait || thread->waiter.is_preempted;

	if (has_stack && !(kernel->count && thread->stack_was_read))
		return &thread->stack;
	joined->chain.count = 0;
	if (has_stack) {
		add_scheduler_frames(off_cpu, kernel->data[0], &joined->chain);
		vector__append(&joined->chain, kernel->data, kernel->count);
		vector__append(&joined->chain, thread->stack.chain.data, thread->stack.chain.count);
		joined->chain.count = MIN(joined->chain.count, LONGEST_MADE_UP_CHAIN);
		joined->state = thread->stack.state;
	}
	return joined;
}

/* Waits. */

static void begin_wait(struct waiting_thread *thread, u64 time_ns)
{
	thread->wait = (struct wait){ .start_ns = time_ns, .since_ns = time_ns };
	thread->kernel_frames.count = 0;
}

static void add_part(struct off_cpu *off_cpu, struct waiting_thread *thread, u64 time_ns,
		     struct strbuf *out)
{
	struct wait *wait = &thread->wait;

	if (!wait->start_ns || time_ns <= wait->start_ns)
		return;
	wait->end_ns = time_ns;
	wait_writer__add(&off_cpu->writer, &thread->waiter, wait, stack_of_wait(off_cpu, thread),
			 out);
	wait->start_ns = time_ns;
}

static void end_wait(struct off_cpu *off_cpu, struct waiting_thread *thread, u64 time_ns,
		     struct strbuf *out)
{
	thread->wait.nr_ended = 1;
	add_part(off_cpu, thread, time_ns, out);
	begin_wait(thread, 0);
	thread->stack_is_of_wait = false;
}

/* Losses. */

/* Only the part of its wait before the loss is certain. */
static void end_doubt_as_running(struct off_cpu *off_cpu, struct waiting_thread *thread,
				 struct strbuf *out)
{
	if (!thread->doubt_until_ns)
		return;
	end_wait(off_cpu, thread, thread->doubt_from_ns, out);
	thread->doubt_until_ns = 0;
}

/*
 * It has been off the CPU since the loss, but perhaps not in the same place. One that was idle
 * before is taken to have been so during the loss too.
 */
static void end_doubt_as_waiting(struct off_cpu *off_cpu, struct waiting_thread *thread,
				 struct strbuf *out)
{
	if (!thread->doubt_until_ns)
		return;

	bool was_idle = thread->wait.start_ns && !thread->waiter.is_preempted &&
			thread->wait.start_ns + IDLE_NS < thread->doubt_from_ns;
	u64 since_ns = was_idle ? thread->doubt_from_ns : thread->doubt_until_ns;

	end_doubt_as_running(off_cpu, thread, out);
	begin_wait(thread, since_ns);
	thread->stack.chain.count = 0;
}

/* Any thread may have run unseen since the last record that the ring did take. */
static void follow_loss(struct off_cpu *off_cpu, const struct trailer *loss)
{
	u64 from_ns = *map__at(&off_cpu->latest_by_cpu, loss->cpu);

	vector__for_each(entry, &off_cpu->threads) {
		struct waiting_thread *thread = &entry->value;

		/* A later note tells when a wait began, so only ends can go missing. */
		if (thread->has_exited || (off_cpu->wakeups && !thread->wait.start_ns))
			continue;
		if (!thread->doubt_until_ns)
			thread->doubt_from_ns = from_ns;
		thread->doubt_until_ns = loss->time_ns;
	}
}

/* A thread that is blocked at the very place where it was before the loss has its stack still. */
static void check_doubts(struct off_cpu *off_cpu, bool must_settle, struct strbuf *out)
{
	u64 began_ns = clock__now_ns();
	struct blocked_call call;

	vector__for_each(entry, &off_cpu->threads) {
		struct waiting_thread *thread = &entry->value;

		if (!thread->doubt_until_ns)
			continue;

		bool is_blocked = proc__read_blocked_call(thread->waiter.pid, entry->key, &call);

		if (is_blocked && thread->wait.start_ns && thread->stack_is_of_wait &&
		    memcmp(call.position, thread->position, sizeof(call.position)) == 0)
			thread->doubt_until_ns = 0;
		else if (must_settle && off_cpu->wakeups)
			end_doubt_as_running(off_cpu, thread, out);
		else if (must_settle && (is_blocked || thread->wait.start_ns))
			end_doubt_as_waiting(off_cpu, thread, out);
	}
	off_cpu->next_check_ns = clock__now_ns() + (clock__now_ns() - began_ns) * REST_PER_CHECK;
}

static void end_all_waits(struct off_cpu *off_cpu, u64 time_ns, struct strbuf *out)
{
	check_doubts(off_cpu, true, out);
	vector__for_each(entry, &off_cpu->threads)
		end_wait(off_cpu, &entry->value, time_ns, out);
}

/* Notes. */

static void add_switch(const struct off_cpu *off_cpu, const struct waiter *waiter, u64 time_ns,
		       u16 misc, struct strbuf *out)
{
	struct record_builder builder = { .out = out,
					  .event = off_cpu->of_switches,
					  .trailer = { .time_ns = time_ns,
						       .pid = waiter->pid,
						       .tid = waiter->tid,
						       .cpu = waiter->cpu } };

	if (builder.event)
		record_builder__add(&builder, PERF_RECORD_SWITCH, misc, NULL, 0);
}

/* Makes the note's wait the thread's. Returns whether it was not that already. */
static bool take_up_wait(struct off_cpu *off_cpu, struct waiting_thread *thread,
			 const struct wait_note *note, struct strbuf *out)
{
	bool is_new = thread->wait.since_ns != note->since_ns;

	if (is_new) {
		end_doubt_as_running(off_cpu, thread, out);
		begin_wait(thread, note->since_ns);
		thread->stack_is_of_wait = false;
	}
	thread->doubt_until_ns = 0;
	thread->waiter.is_preempted = note->is_preempted;
	return is_new;
}

static void follow_begin(struct off_cpu *off_cpu, struct waiting_thread *thread,
			 const struct wait_note *note, const struct finished_sample *sample,
			 struct strbuf *out)
{
	take_up_wait(off_cpu, thread, note, out);
	thread->waiter.cpu = sample->raw->cpu;
	thread->wait.object = wait_writer__object(&off_cpu->writer, note);
	keep_stack(off_cpu, thread, sample, note->nr_tracing_frames);
	learn_kernel_stack(off_cpu, thread);
	add_switch(off_cpu, &thread->waiter, note->time_ns,
		   PERF_RECORD_MISC_SWITCH_OUT |
			   (note->is_preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0),
		   out);
}

static void follow_end(struct off_cpu *off_cpu, struct waiting_thread *thread,
		       const struct wait_note *note, const struct finished_sample *sample,
		       struct strbuf *out)
{
	take_up_wait(off_cpu, thread, note, out);
	thread->waiter.cpu = sample->raw->cpu;
	if (sample->chain_length) {
		keep_stack(off_cpu, thread, sample, note->nr_tracing_frames);
		learn_kernel_stack(off_cpu, thread);
	}
	if (sample->chain_length && (!thread->wait.object.kind || note->site.lock_address)) {
		thread->wait.object = wait_writer__object(&off_cpu->writer, note);
		thread->wait.object.owner_tid = 0; /* it was read after the wait */
	}
	thread->wait.waker = wait_note__waker(note);
	end_wait(off_cpu, thread, note->time_ns, out);
	add_switch(off_cpu, &thread->waiter, note->time_ns, 0, out);
}

/* Each owner of a mutex gets its own part of the wait. */
static void follow_site(struct off_cpu *off_cpu, struct waiting_thread *thread,
			const struct wait_note *note, struct strbuf *out)
{
	struct wait_object object = wait_writer__object(&off_cpu->writer, note);
	struct wait_object *known = &thread->wait.object;

	if (!thread->wait.start_ns || thread->waiter.is_preempted ||
	    (known->kind && (known->address != object.address || !object.owner_tid ||
			     known->owner_tid == object.owner_tid)))
		return;
	if (known->owner_tid)
		add_part(off_cpu, thread, note->time_ns, out);
	*known = object;
}

static void add_wakeup(struct off_cpu *off_cpu, const struct wait_note *note,
		       const struct finished_sample *finished, struct strbuf *out)
{
	const struct noted_waker *waker = &note->waker;
	struct kept_stack *stack = &off_cpu->joined;
	struct sample sample = { .event = off_cpu->wakeups,
				 .time_ns = note->time_ns,
				 .period = note->weight_ns,
				 .pid = waker->pid,
				 .tid = waker->tid,
				 .cpu = finished->raw->cpu };

	kept_stack__set(stack, finished, note->nr_tracing_frames);
	/* BPF cannot tell whether a thread that is exiting was watched. */
	if (!machine__view(off_cpu->writer.machine, waker->pid, waker->tid, note->time_ns).space)
		stack->chain.count = kept_stack__kernel_length(stack);
	if (stack->chain.count == kept_stack__kernel_length(stack))
		stack->state = STACK_NONE;

	u16 misc = kept_stack__lend(stack, &sample);

	wakeup__encode(&(struct wakeup){ .kind = waker->kind,
					 .woken_pid = note->pid,
					 .woken_tid = note->tid },
		       &sample, misc, out);
}

static void follow_thread_note(struct off_cpu *off_cpu, const struct wait_note *note,
			       const struct finished_sample *sample, struct strbuf *out)
{
	struct waiting_thread *thread = thread_of(off_cpu, note->pid, note->tid);

	switch (note->kind) {
	case NOTE_FIRST_RUN:
		thread->waiter.cpu = sample->raw->cpu;
		add_switch(off_cpu, &thread->waiter, note->time_ns, 0, out);
		break;
	case NOTE_BEGIN:
		follow_begin(off_cpu, thread, note, sample, out);
		break;
	case NOTE_UNDER_WAY:
		if (take_up_wait(off_cpu, thread, note, out) && sample->raw->chain_length)
			vector__append(&thread->kernel_frames, sample->raw->chain + 1,
				       sample->raw->chain_length - 1);
		break;
	case NOTE_SITE:
		follow_site(off_cpu, thread, note, out);
		break;
	case NOTE_END:
		follow_end(off_cpu, thread, note, sample, out);
		break;
	case NOTE_PICK:
		thread->waiter.cpu = sample->raw->cpu;
		wait_sums__pick(&thread->sums, &off_cpu->writer, note, sample);
		break;
	case NOTE_SUM:
		if (thread->wait.start_ns && thread->wait.since_ns < note->sum.until_ns) {
			end_doubt_as_running(off_cpu, thread, out);
			begin_wait(thread, 0);
		}
		wait_sums__add(&thread->sums, &off_cpu->writer, thread->waiter, &note->sum, out);
		break;
	default:
		break;
	}
}

static void follow_note(struct off_cpu *off_cpu, const struct finished_sample *sample,
			struct strbuf *out)
{
	struct wait_note note = wait_note__decode(sample->raw);

	if (note.kind == NOTE_PAUSE)
		end_all_waits(off_cpu, note.time_ns, out);
	else if (note.kind == NOTE_WAKEUP)
		add_wakeup(off_cpu, &note, sample, out);
	else
		follow_thread_note(off_cpu, &note, sample, out);
}

/* Samples and switches. */

static void follow_read_stack(struct off_cpu *off_cpu, struct waiting_thread *thread,
			      const struct finished_sample *sample)
{
	if (!off_cpu->wakeups && !thread->has_switched && !thread->wait.start_ns)
		begin_wait(thread, sample->raw->time_ns);
	if (thread->wait.start_ns && (!thread->stack_is_of_wait || thread->stack_was_read))
		keep_stack(off_cpu, thread, sample, 0);
}

static void on_sample(struct observer *observer, const struct finished_sample *finished,
		      struct strbuf *out)
{
	struct off_cpu *off_cpu = (struct off_cpu *)observer;
	const struct sample *sample = finished->raw;
	bool is_made_up = sample->id >= FIRST_MADE_UP_ID;

	if (!is_made_up)
		*map__at(&off_cpu->latest_by_cpu, sample->cpu) = sample->time_ns;
	if (event__has_wait_notes(sample->event)) {
		follow_note(off_cpu, finished, out);
		return;
	}
	if (sample->tid <= 0 || finished->chain_length < 2 || event__has_heap_notes(sample->event))
		return;

	struct waiting_thread *thread = thread_of(off_cpu, sample->pid, sample->tid);

	if (attr__is_dummy(&sample->event->attr)) {
		follow_read_stack(off_cpu, thread, finished);
	} else if (!off_cpu->wakeups) {
		end_doubt_as_running(off_cpu, thread, out);
		/* prof made it at a stop, so the thread is held up, and waits for nothing. */
		if (!sample->event->is_internal && is_made_up)
			thread->waiter.is_preempted = true;
		keep_stack(off_cpu, thread, finished, 0);
	}
}

static void waiting_thread__exit(struct waiting_thread *thread)
{
	vector__free(&thread->stack.chain);
	vector__free(&thread->kernel_frames);
	wait_sums__exit(&thread->sums);
}

static void forget(struct off_cpu *off_cpu, s32 tid)
{
	struct waiting_thread *thread = map__find(&off_cpu->threads, tid);

	if (thread)
		waiting_thread__exit(thread);
	map__remove(&off_cpu->threads, tid);
}

static void follow_switch(struct off_cpu *off_cpu, const struct record *record,
			  const struct trailer *task, struct strbuf *out)
{
	struct waiting_thread *thread = thread_of(off_cpu, task->pid, task->tid);

	thread->waiter.cpu = task->cpu;
	thread->has_switched = true;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		end_doubt_as_running(off_cpu, thread, out);
		begin_wait(thread, thread->has_exited ? 0 : task->time_ns);
		thread->waiter.is_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	} else {
		end_doubt_as_waiting(off_cpu, thread, out);
		end_wait(off_cpu, thread, task->time_ns, out);
	}
}

static void on_record(struct observer *observer, const struct entry *entry, struct strbuf *out)
{
	struct off_cpu *off_cpu = (struct off_cpu *)observer;
	const struct record *record = entry->record;
	struct trailer task = trailer__decode(entry->event, record);

	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		if (task.tid > 0 && !off_cpu->wakeups)
			follow_switch(off_cpu, record, &task, out);
	} else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		s32 tid = task_record__decode(record).tid;

		forget(off_cpu, tid);
		/* Where whole CPUs are watched, a thread's last switch comes after its end. */
		if (record->type == PERF_RECORD_EXIT && !entry->event->attr.inherit &&
		    !off_cpu->wakeups)
			map__at(&off_cpu->threads, tid)->has_exited = true;
	} else if (record->type == PERF_RECORD_LOST) {
		follow_loss(off_cpu, &task);
	}
	if (task.time_ns)
		*map__at(&off_cpu->latest_by_cpu, task.cpu) = task.time_ns;
}

/* Writes what there is of the waits that began before `since_ns`. */
static void split_waits(struct off_cpu *off_cpu, u64 since_ns, u64 time_ns, struct strbuf *out)
{
	check_doubts(off_cpu, true, out);
	vector__for_each(entry, &off_cpu->threads)
		if (entry->value.wait.start_ns <= since_ns)
			add_part(off_cpu, &entry->value, time_ns, out);
}

static void on_round(struct observer *observer, u64 time_ns, bool is_last, struct strbuf *out)
{
	struct off_cpu *off_cpu = (struct off_cpu *)observer;

	if (is_last) {
		end_all_waits(off_cpu, time_ns, out);
	} else if (off_cpu->splits_waits && time_ns >= off_cpu->next_split_ns) {
		/* A short wait's stack may not have been read yet. */
		split_waits(off_cpu, time_ns - MIN(time_ns, PART_NS / 2), time_ns, out);
		off_cpu->next_split_ns = time_ns + PART_NS;
	} else if (clock__now_ns() >= off_cpu->next_check_ns) {
		check_doubts(off_cpu, false, out);
	}
}

static void on_file_end(struct observer *observer, u64 time_ns, struct strbuf *out)
{
	split_waits((struct off_cpu *)observer, time_ns, time_ns, out);
}

static void release(struct observer *observer)
{
	struct off_cpu *off_cpu = (struct off_cpu *)observer;

	vector__for_each(thread, &off_cpu->threads)
		waiting_thread__exit(&thread->value);
	map__free(&off_cpu->threads);
	map__free(&off_cpu->latest_by_cpu);
	interner__exit(&off_cpu->kernel_stacks);
	vector__free(&off_cpu->scratch.frames);
	vector__free(&off_cpu->joined.chain);
	free(off_cpu);
}

struct error *off_cpu__new(const struct off_cpu_setup *setup, struct observer **made)
{
	static const struct observer_operations operations = { .on_record = on_record,
							       .on_sample = on_sample,
							       .on_round = on_round,
							       .on_file_end = on_file_end,
							       .release = release };
	struct event_table *events = setup->events;
	struct event *first = events->data[0];
	struct perf_event_attr attr = made_up_attr(PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_CALLCHAIN);
	struct off_cpu off_cpu = { .base.operations = &operations,
				   .writer.machine = setup->machine,
				   .of_switches = first->attr.context_switch ? NULL : first,
				   .splits_waits = setup->splits_waits };

	/* perf insists that these agree throughout a file. */
	attr.read_format = first->attr.read_format;
	attr.use_clockid = true;
	attr.clockid = first->attr.clockid;
	TRY(event_table__add_made_up(events, &attr, OFF_CPU_BLOCKED, &off_cpu.writer.blocked));
	TRY(event_table__add_made_up(events, &attr, OFF_CPU_RUNNABLE, &off_cpu.writer.runnable));
	if (event_table__traces_waits(setup->raw_events))
		TRY(event_table__add_made_up(events, &attr, WAKEUPS_EVENT, &off_cpu.wakeups));
	first->attr.context_switch = true;
	*made = xmemdup(&off_cpu, sizeof(off_cpu), sizeof(off_cpu));
	return NULL;
}
