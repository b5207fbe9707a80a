#include "util/sched/schedule.h"

static void relabel(struct task *task)
{
	const char *comm = strbuf__str(&task->comm);

	task->label.count = 0;
	if (task__is_idle(task))
		strbuf__puts(&task->label, "<idle>");
	else if (task->pid == task->tid || task->pid == NO_TASK)
		strbuf__printf(&task->label, "%s[%d]", comm, task->tid);
	else
		strbuf__printf(&task->label, "%s[%d/%d]", comm, task->tid, task->pid);
	task->label_width = text__width(strbuf__str(&task->label));
}

static void rename_task(struct task *task, const char *comm)
{
	task->comm.count = 0;
	text__append_printable(&task->comm, comm);
	if (!task->comm.count)
		strbuf__printf(&task->comm, ":%d", task->tid);
	relabel(task);
}

/* Takes the name and parent from the side-band records, or else the name from the payload. */
static void describe(const struct schedule *schedule, struct task *task,
		     const struct sched_task_ref *ref, const struct sched_event *event)
{
	const struct thread *thread =
		task->has_local_tid || !schedule->is_in_namespace
			? machine__view(schedule->machine, NO_TASK, task->tid, event->time_ns)
				  .thread
			: NULL;
	u32 comm = thread ? thread->comm : NO_ID;

	if (!machine__has_later_stage(schedule->machine, task->tid, event->time_ns))
		task->described_batch = schedule->machine->nr_batches;
	if (task->label.count && (comm == task->known_comm || comm == NO_ID))
		return;

	AUTO_FREE char *own_name = sched_task_ref__name(ref, event);

	if (thread) {
		task->pid = thread->pid;
		task->parent = thread->parent;
	}
	task->known_comm = comm;
	rename_task(task,
		    comm != NO_ID ? interner__str(&schedule->machine->comms, comm) : own_name);
}

static struct task *add_task(struct schedule *schedule, s32 tid)
{
	struct task *task = NEW(struct task);

	*task = (struct task){ .index = (u32)schedule->tasks.count,
			       .pid = NO_TASK,
			       .tid = tid,
			       .parent = NO_TASK,
			       .key = tid,
			       .last_cpu = NO_CPU };
	vector__push(&schedule->tasks, task);
	return task;
}

static struct task *find_task(struct schedule *schedule, struct cpu_state *cpu, s32 key)
{
	struct task **task = key ? map__at(&schedule->by_key, key) : &cpu->idle;

	*task = *task ?: add_task(schedule, key);
	if (key)
		schedule->recent_tasks[(u8)key] = *task;
	return *task;
}

static inline __attribute__((always_inline)) struct task *task_of(struct schedule *schedule,
								  struct cpu_state *cpu,
								  const struct sched_task_ref *ref,
								  const struct sched_event *event)
{
	struct task *task = ref->tid ? schedule->recent_tasks[(u8)ref->tid] : cpu->idle;

	if (unlikely(!task || task->key != ref->tid))
		task = find_task(schedule, cpu, ref->tid);
	if (unlikely(task->described_batch != schedule->machine->nr_batches))
		describe(schedule, task, ref, event);
	return task;
}

static u32 cpu_id_of(struct schedule *schedule, s32 cpu)
{
	u32 *id = &schedule->recent_cpus[(u8)cpu];

	if (unlikely(*id >= schedule->cpus.count || schedule->cpus.data[*id].key != cpu))
		*id = map__intern(&schedule->cpus, cpu);
	return *id;
}

/* Takes a running task's ids from its sample. They are 0 outside the recorder's pid namespace. */
static void identify(struct schedule *schedule, struct task *task, const struct sched_event *event)
{
	if (event->running_tid == NO_TASK)
		return;
	schedule->is_in_namespace |= event->running_tid != task->key;
	if (!event->running_tid)
		return;
	task->has_local_tid = true;
	task->tid = event->running_tid;
	task->pid = event->running_pid;
	if (task->tid != task->key)
		task->known_comm = NO_ID;
	task->described_batch = 0;
	describe(schedule, task, &event->task, event);
	relabel(task);
}

/* Forgets a tid's task, so that a reuse of the tid starts a new one. */
static void retire(struct schedule *schedule, s32 key)
{
	schedule->recent_tasks[(u8)key] = NULL;
	map__remove(&schedule->by_key, key);
}

/* The time between two moments, if the first was recorded and no records were lost since. */
static u64 span(const struct schedule *schedule, u64 from_ns, u64 to_ns)
{
	if (!from_ns || from_ns > to_ns)
		return BEFORE_RECORDING;
	return from_ns < schedule->last_gap_ns ? UNKNOWN_DURATION : to_ns - from_ns;
}

static u64 delay_of(const struct schedule *schedule, const struct task *task)
{
	if (task->left_unseen ||
	    (task->out_state != 'R' && !sched_decoder__has_wakeups(schedule->decoder)))
		return UNKNOWN_DURATION;
	return span(schedule, task->ready_ns, task->in_ns);
}

static void leave(struct schedule *schedule, struct cpu_state *cpu, struct step *step)
{
	const struct sched_event *event = &step->event;
	struct task *task = task_of(schedule, cpu, &event->task, event);
	bool saw_arrival =
		task->is_running && (cpu->current == task || event->kind == SCHED_SWITCH_OUT);
	u64 unseen = cpu->has_switched || (task->out_ns && event->kind == SCHED_SWITCH_OUT)
			     ? UNKNOWN_DURATION
			     : BEFORE_RECORDING;

	if (unlikely(!task->has_local_tid) && task->key)
		identify(schedule, task, event);
	step->ended = (struct slice){ .task = task,
				      .run_ns = unseen,
				      .wait_ns = unseen,
				      .delay_ns = unseen,
				      .pre_migration_ns = unseen,
				      .earlier_state = task->out_state,
				      .has_migrated = task->last_cpu != NO_CPU &&
						      task->last_cpu != event->cpu };
	if (saw_arrival)
		step->ended.run_ns = span(schedule, task->in_ns, event->time_ns);
	if (saw_arrival && !task->left_unseen) {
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
	cpu->current = NULL;
	cpu->has_switched = true;
}

static inline void arrive(struct schedule *schedule, struct cpu_state *cpu,
			  const struct sched_task_ref *ref, struct step *step)
{
	struct task *task = task_of(schedule, cpu, ref, &step->event);

	/* An exec counts as a task's first switch-in, and is ignored if the task is running. */
	if (task->is_running && step->event.kind == SCHED_SWITCH_IN &&
	    task->in_ns >= schedule->last_gap_ns)
		return;
	task->left_unseen = task->is_running;
	task->is_running = true;
	task->in_ns = step->event.time_ns;
	cpu->current = step->arrived = task;
	step->arrival_delay_ns = delay_of(schedule, task);
}

static void concern(struct schedule *schedule, struct cpu_state *cpu, struct step *step)
{
	const struct sched_event *event = &step->event;
	bool is_named_by_sample = event->running_tid != NO_TASK && !schedule->is_in_namespace;
	struct sched_task_ref running = { .tid = is_named_by_sample ? event->running_tid
						 : cpu->current	    ? cpu->current->key
								    : NO_TASK };

	if (schedule->is_in_namespace && event->is_first_wakeup)
		retire(schedule, event->task.tid);

	struct task *task = step->subject = task_of(schedule, cpu, &event->task, event);

	step->running = task_of(schedule, cpu, &running, event);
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
	if (event->kind == SCHED_NOTHING)
		return false;
	step->cpu_id = cpu_id_of(schedule, event->cpu);

	struct cpu_state *cpu = &schedule->cpus.data[step->cpu_id].value;

	switch (event->kind) {
	case SCHED_SWITCH:
	case SCHED_SWITCH_OUT:
		leave(schedule, cpu, step);
		if (event->kind == SCHED_SWITCH)
			arrive(schedule, cpu, &event->next, step);
		return true;
	case SCHED_SWITCH_IN:
		arrive(schedule, cpu, &event->task, step);
		return true;
	case SCHED_WAKEUP:
	case SCHED_MIGRATION:
		concern(schedule, cpu, step);
		return true;
	case SCHED_BIRTH:
		if (!schedule->is_in_namespace)
			retire(schedule, event->task.tid);
		return false;
	default:
		schedule->last_gap_ns = event->time_ns;
		return false;
	}
}

void schedule__exit(struct schedule *schedule)
{
	vector__for_each(task, &schedule->tasks) {
		strbuf__exit(&(*task)->comm);
		strbuf__exit(&(*task)->label);
		free(*task);
	}
	vector__free(&schedule->tasks);
	map__free(&schedule->by_key);
	map__free(&schedule->cpus);
	sched_decoder__delete(schedule->decoder);
}
