#include "util/sched/schedule.h"

static void relabel(struct task *task)
{
	task->label.count = 0;
	if (task__is_idle(task))
		strbuf__puts(&task->label, "<idle>");
	else if (task->pid == task->tid || task->pid == NO_TASK)
		strbuf__printf(&task->label, "%s[%d]", strbuf__str(&task->comm), task->tid);
	else
		strbuf__printf(&task->label, "%s[%d/%d]", strbuf__str(&task->comm), task->tid,
			       task->pid);
	task->label_width = text__width(strbuf__str(&task->label));
}

/* The side-band knows renames and parents. A payload's name serves where that has none. */
static void describe(const struct schedule *schedule, struct task *task,
		     const struct sched_party *party, u64 when)
{
	const struct thread *thread =
		machine__view(schedule->machine, NO_TASK, task->tid, when).thread;
	u32 comm = thread ? thread->comm : NO_ID;

	task->described_at = when;
	if (task->label.count && (comm == task->known_comm || comm == NO_ID))
		return;

	AUTO_FREE char *own_name = xstrndup(party->comm.at ? (const char *)party->comm.at : "",
					    cursor__left(&party->comm));

	if (thread) {
		task->pid = thread->pid;
		task->parent = thread->parent;
	}
	task->known_comm = comm;
	task->comm.count = 0;
	text__append_printable(&task->comm, comm != NO_ID
						    ? interner__str(&schedule->machine->comms, comm)
						    : own_name);
	if (!task->comm.count)
		strbuf__printf(&task->comm, ":%d", task->tid);
	relabel(task);
}

static struct task *task_of(struct schedule *schedule, const struct sched_party *party,
			    const struct sched_event *event)
{
	struct task **task = map__at(&schedule->by_tid, party->tid ?: -1 - MAX(event->cpu, 0));

	if (!*task) {
		*task = NEW(struct task);
		**task = (struct task){ (u32)schedule->tasks.count, NO_TASK, party->tid, NO_TASK,
					.last_cpu = NO_CPU };
		vector__push(&schedule->tasks, *task);
	}
	if ((*task)->described_at <= schedule->machine->threads_changed_at)
		describe(schedule, *task, party, event->time_ns);
	if ((*task)->pid == NO_TASK && party->tid == event->running_tid) {
		(*task)->pid = event->running_pid;
		relabel(*task);
	}
	return *task;
}

/* From one moment to another, if the first was seen and nothing was lost since. */
static u64 span(const struct schedule *schedule, u64 from_ns, u64 to_ns)
{
	if (!from_ns || from_ns > to_ns)
		return BEFORE_RECORDING;
	return from_ns < schedule->last_gap_ns ? UNKNOWABLE : to_ns - from_ns;
}

static u64 delay_of(const struct schedule *schedule, const struct task *task)
{
	if (task->out_state != 'R' && !sched_decoder__has_wakeups(schedule->decoder))
		return UNKNOWABLE;
	return span(schedule, task->ready_ns, task->in_ns);
}

static void leave(struct schedule *schedule, struct step *step)
{
	const struct sched_event *event = &step->event;
	struct task *task = task_of(schedule, &event->task, event);
	struct cpu_state *cpu = map__at(&schedule->cpus, event->cpu);
	bool saw_arrival =
		task->is_running && (cpu->current == task || event->kind == SCHED_SWITCH_OUT);
	u64 unseen = cpu->has_switched || (task->out_ns && event->kind == SCHED_SWITCH_OUT)
			     ? UNKNOWABLE
			     : BEFORE_RECORDING;

	step->ended = (struct slice){ task,
				      unseen,
				      unseen,
				      unseen,
				      unseen,
				      task->out_state,
				      task->last_cpu != NO_CPU && task->last_cpu != event->cpu };
	if (saw_arrival) {
		step->ended.run_ns = span(schedule, task->in_ns, event->time_ns);
		step->ended.wait_ns = span(schedule, task->out_ns, task->in_ns);
		step->ended.delay_ns = delay_of(schedule, task);
		step->ended.pre_migration_ns =
			task->migrated_ns <= task->in_ns
				? span(schedule, task->ready_ns, task->migrated_ns)
				: BEFORE_RECORDING;
	}
	task->is_running = false;
	task->out_ns = event->time_ns;
	task->out_state = event->state;
	task->ready_ns = event->state == 'R' ? event->time_ns : 0;
	task->migrated_ns = 0;
	task->last_cpu = event->cpu;
	*cpu = (struct cpu_state){ NULL, true };
}

static void arrive(struct schedule *schedule, const struct sched_party *party, struct step *step)
{
	struct task *task = task_of(schedule, party, &step->event);

	/* An exec stands in for the first arrival, and means nothing in a task that runs already.
	 */
	if (task->is_running && step->event.kind == SCHED_SWITCH_IN &&
	    task->in_ns >= schedule->last_gap_ns)
		return;
	task->is_running = true;
	task->in_ns = step->event.time_ns;
	map__at(&schedule->cpus, step->event.cpu)->current = step->arrived = task;
	step->arrival_delay_ns = delay_of(schedule, task);
}

static void concern(struct schedule *schedule, struct step *step)
{
	const struct sched_event *event = &step->event;
	const struct cpu_state *cpu = map__find(&schedule->cpus, event->cpu);
	struct task *task = step->subject = task_of(schedule, &event->task, event);

	step->running =
		event->running_tid == NO_TASK && cpu && cpu->current
			? cpu->current
			: task_of(schedule, &(struct sched_party){ event->running_tid }, event);
	if (event->kind == SCHED_MIGRATION)
		task->migrated_ns = event->time_ns;
	else if (!task->ready_ns)
		task->ready_ns = event->time_ns;
}

bool schedule__step(struct schedule *schedule, const struct entry *entry, struct step *step)
{
	const struct sched_event *event = &step->event;

	sched_decoder__decode(schedule->decoder, entry, &step->event);
	step->ended.task = step->arrived = step->subject = NULL;
	switch (event->kind) {
	case SCHED_NOTHING:
		return false;
	case SCHED_BIRTH:
		map__remove(&schedule->by_tid, event->task.tid);
		return false;
	case SCHED_GAP:
		schedule->last_gap_ns = event->time_ns;
		return false;
	case SCHED_SWITCH:
		leave(schedule, step);
		arrive(schedule, &event->next, step);
		break;
	case SCHED_SWITCH_OUT:
		leave(schedule, step);
		break;
	case SCHED_SWITCH_IN:
		arrive(schedule, &event->task, step);
		break;
	case SCHED_WAKEUP:
	case SCHED_MIGRATION:
		concern(schedule, step);
		break;
	}
	schedule->first_ns = schedule->first_ns ?: event->time_ns;
	schedule->last_ns = event->time_ns;
	return true;
}

void schedule__exit(struct schedule *schedule)
{
	vector__for_each(task, &schedule->tasks) {
		strbuf__exit(&(*task)->comm);
		strbuf__exit(&(*task)->label);
		free(*task);
	}
	vector__free(&schedule->tasks);
	map__free(&schedule->by_tid);
	map__free(&schedule->cpus);
	sched_decoder__delete(schedule->decoder);
}
