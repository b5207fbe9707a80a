#include "util/live/off-cpu.h"

#include "util/base/clock.h"
#include "util/task/proc.h"
#include "util/unwind/unwinder.h"

#define PART_NS (200 * NSEC_PER_MSEC)
#define IDLE_NS (10 * NSEC_PER_MSEC)

enum {
	/* Checking on threads after a loss takes at most about this share of a CPU. */
	REST_PER_CHECK = 20
};

struct waiting_thread {
	s32 pid, cpu;
	u64 out_since_ns; /* 0 while it runs */
	bool has_switched, has_exited, was_preempted;

	/* Its latest stack. That of an ordinary sample can stand only for a preemption. */
	u64_vector chain;
	enum stack_state state;
	bool stack_is_of_wait, stack_was_read; /* a later reading may have script frames too */
	u64 position[2]; /* where that wait is: the stack pointer and the instruction pointer */

	/* Records were lost in this span, and nothing has shown since what the thread did then. */
	u64 doubt_from_ns, doubt_until_ns;
};

struct off_cpu {
	struct observer base;
	struct event *blocked, *runnable;
	MAP(s32, struct waiting_thread) threads;
	bool splits_waits;
	u64 next_split_ns, next_check_ns;
	MAP(s32, u64) latest_by_cpu; /* the time of each ring's latest record */
	struct unwinding scratch;
};

static void note_position(struct off_cpu *off_cpu, struct waiting_thread *thread,
			  const struct sample *sample)
{
	struct unwinding *start = &off_cpu->scratch;
	bool is_known = thread->stack_is_of_wait && unwinding__start(start, arch__host(), sample);

	thread->position[0] = is_known ? start->registers.value[start->arch->sp] : 0;
	thread->position[1] = is_known ? start->frames.data[0].pc : 0;
}

static void add_wait(const struct off_cpu *off_cpu, s32 tid, const struct waiting_thread *thread,
		     u64 time_ns, struct strbuf *out)
{
	bool has_stack = thread->chain.count && (thread->stack_is_of_wait || thread->was_preempted);
	bool in_kernel = has_stack && thread->chain.data[0] == PERF_CONTEXT_KERNEL;
	struct sample sample = {
		.event = thread->was_preempted ? off_cpu->runnable : off_cpu->blocked,
		.ip = has_stack ? thread->chain.data[1] : 0,
		.time_ns = time_ns,
		.period = time_ns - thread->out_since_ns,
		.pid = thread->pid,
		.tid = tid,
		.cpu = thread->cpu,
		.chain = thread->chain.data,
		.chain_length = has_stack ? thread->chain.count : 0,
	};

	if (thread->out_since_ns && time_ns > thread->out_since_ns)
		sample__encode(&sample,
			       (in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
				       (u16)((has_stack ? thread->state : STACK_MISSED)
					     << STACK_STATE_SHIFT),
			       out);
}

/* Only the part of its wait before the loss is certain. */
static void end_doubt_as_running(const struct off_cpu *off_cpu, s32 tid,
				 struct waiting_thread *thread, struct strbuf *out)
{
	if (!thread->doubt_until_ns)
		return;
	add_wait(off_cpu, tid, thread, thread->doubt_from_ns, out);
	thread->out_since_ns = thread->doubt_until_ns = 0;
	thread->stack_is_of_wait = false;
}

/*
 * It has been off the CPU since the loss, but perhaps not in the same place. One that was idle
 * before is taken to have been so during the loss too.
 */
static void end_doubt_as_waiting(const struct off_cpu *off_cpu, s32 tid,
				 struct waiting_thread *thread, struct strbuf *out)
{
	if (!thread->doubt_until_ns)
		return;

	bool was_idle = thread->out_since_ns && !thread->was_preempted &&
			thread->out_since_ns + IDLE_NS < thread->doubt_from_ns;
	u64 since_ns = was_idle ? thread->doubt_from_ns : thread->doubt_until_ns;

	end_doubt_as_running(off_cpu, tid, thread, out);
	thread->out_since_ns = since_ns;
	thread->chain.count = 0;
}

static void on_sample(struct observer *observer, const struct finished_sample *finished,
		      struct strbuf *out)
{
	struct off_cpu *off_cpu = (struct off_cpu *)observer;
	const struct sample *sample = finished->raw;

	if (sample->tid <= 0 || finished->chain_length < 2)
		return;

	struct waiting_thread *thread = map__at(&off_cpu->threads, sample->tid);
	bool was_read_while_blocked = attr__is_dummy(&sample->event->attr);

	if (!was_read_while_blocked) {
		*map__at(&off_cpu->latest_by_cpu, sample->cpu) = sample->time_ns;
		end_doubt_as_running(off_cpu, sample->tid, thread, out);
	}
	/* prof made it at a stop, so the thread is held up, and waits for nothing. */
	if (!sample->event->is_internal && sample->id >= FIRST_MADE_UP_ID)
		thread->was_preempted = true;
	if (was_read_while_blocked && !thread->has_switched && !thread->out_since_ns) {
		thread->pid = sample->pid;
		thread->out_since_ns = sample->time_ns;
	}
	if (was_read_while_blocked &&
	    (!thread->out_since_ns || (thread->stack_is_of_wait && !thread->stack_was_read)))
		return;
	thread->chain.count = 0;
	vector__append(&thread->chain, finished->chain,
		       MIN(finished->chain_length, LONGEST_MADE_UP_CHAIN));
	thread->state = finished->state;
	thread->stack_is_of_wait = sample->event->is_internal;
	thread->stack_was_read = was_read_while_blocked;
	note_position(off_cpu, thread, sample);
}

static void end_wait(const struct off_cpu *off_cpu, s32 tid, struct waiting_thread *thread,
		     u64 time_ns, struct strbuf *out)
{
	add_wait(off_cpu, tid, thread, time_ns, out);
	thread->out_since_ns = 0;
	thread->stack_is_of_wait = false;
}

static void forget(struct off_cpu *off_cpu, s32 tid)
{
	struct waiting_thread *thread = map__find(&off_cpu->threads, tid);

	if (thread)
		vector__free(&thread->chain);
	map__remove(&off_cpu->threads, tid);
}

static void follow_switch(struct off_cpu *off_cpu, const struct record *record,
			  const struct trailer *task, struct strbuf *out)
{
	struct waiting_thread *thread = map__at(&off_cpu->threads, task->tid);

	thread->pid = task->pid;
	thread->cpu = task->cpu;
	thread->has_switched = true;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		end_doubt_as_running(off_cpu, task->tid, thread, out);
		thread->out_since_ns = thread->has_exited ? 0 : task->time_ns;
		thread->was_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	} else {
		end_doubt_as_waiting(off_cpu, task->tid, thread, out);
		end_wait(off_cpu, task->tid, thread, task->time_ns, out);
	}
}

/* Any thread may have run unseen since the last record that the ring did take. */
static void follow_loss(struct off_cpu *off_cpu, const struct trailer *loss)
{
	u64 from_ns = *map__at(&off_cpu->latest_by_cpu, loss->cpu);

	vector__for_each(entry, &off_cpu->threads) {
		struct waiting_thread *thread = &entry->value;

		if (thread->has_exited)
			continue;
		if (!thread->doubt_until_ns)
			thread->doubt_from_ns = from_ns;
		thread->doubt_until_ns = loss->time_ns;
	}
}

static void on_record(struct observer *observer, const struct entry *entry, struct strbuf *out)
{
	struct off_cpu *off_cpu = (struct off_cpu *)observer;
	const struct record *record = entry->record;
	struct trailer task = trailer__decode(entry->event, record);

	if ((record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	    task.tid > 0) {
		follow_switch(off_cpu, record, &task, out);
	} else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		s32 tid = task_record__decode(record).tid;

		forget(off_cpu, tid);
		/* Where whole CPUs are watched, a thread's last switch comes after its end. */
		if (record->type == PERF_RECORD_EXIT && !entry->event->attr.inherit)
			map__at(&off_cpu->threads, tid)->has_exited = true;
	} else if (record->type == PERF_RECORD_LOST) {
		follow_loss(off_cpu, &task);
	}
	if (task.time_ns)
		*map__at(&off_cpu->latest_by_cpu, task.cpu) = task.time_ns;
}

/* A thread that is blocked at the very place where it was before the loss has its stack still. */
static void check_doubts(struct off_cpu *off_cpu, bool must_settle, struct strbuf *out)
{
	u64 began_ns = clock__now_ns(), position[2];

	vector__for_each(entry, &off_cpu->threads) {
		struct waiting_thread *thread = &entry->value;

		if (!thread->doubt_until_ns)
			continue;

		bool is_blocked = proc__read_blocked_position(thread->pid, entry->key, position);

		if (is_blocked && thread->out_since_ns && thread->stack_is_of_wait &&
		    memcmp(position, thread->position, sizeof(position)) == 0)
			thread->doubt_until_ns = 0;
		else if (must_settle && (is_blocked || thread->out_since_ns))
			end_doubt_as_waiting(off_cpu, entry->key, thread, out);
	}
	off_cpu->next_check_ns = clock__now_ns() + (clock__now_ns() - began_ns) * REST_PER_CHECK;
}

static void on_round(struct observer *observer, u64 time_ns, bool is_last, struct strbuf *out)
{
	struct off_cpu *off_cpu = (struct off_cpu *)observer;
	bool reports = is_last || (off_cpu->splits_waits && time_ns >= off_cpu->next_split_ns);

	if (reports || clock__now_ns() >= off_cpu->next_check_ns)
		check_doubts(off_cpu, reports, out);
	if (!reports)
		return;
	off_cpu->next_split_ns = time_ns + PART_NS;
	vector__for_each(entry, &off_cpu->threads) {
		struct waiting_thread *thread = &entry->value;

		/* A short wait's stack may not have been read yet. */
		if (!thread->out_since_ns ||
		    (!is_last && thread->out_since_ns + PART_NS / 2 > time_ns))
			continue;
		add_wait(off_cpu, entry->key, thread, time_ns, out);
		thread->out_since_ns = time_ns;
	}
}

static void release(struct observer *observer)
{
	struct off_cpu *off_cpu = (struct off_cpu *)observer;

	vector__for_each(thread, &off_cpu->threads)
		vector__free(&thread->value.chain);
	map__free(&off_cpu->threads);
	map__free(&off_cpu->latest_by_cpu);
	vector__free(&off_cpu->scratch.frames);
	free(off_cpu);
}

struct error *off_cpu__new(struct event_table *events, bool splits_waits, struct observer **made)
{
	static const struct observer_operations operations = { .on_record = on_record,
							       .on_sample = on_sample,
							       .on_round = on_round,
							       .release = release };
	struct perf_event_attr attr = made_up_attr(PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_CALLCHAIN);
	struct off_cpu off_cpu = { .base.operations = &operations, .splits_waits = splits_waits };

	/* perf insists that these agree throughout a file. */
	attr.read_format = events->data[0]->attr.read_format;
	attr.use_clockid = true;
	attr.clockid = events->data[0]->attr.clockid;
	TRY(event_table__add_made_up(events, &attr, OFF_CPU_BLOCKED, &off_cpu.blocked));
	TRY(event_table__add_made_up(events, &attr, OFF_CPU_RUNNABLE, &off_cpu.runnable));
	*made = xmemdup(&off_cpu, sizeof(off_cpu), sizeof(off_cpu));
	return NULL;
}
