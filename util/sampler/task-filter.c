#include "util/sampler/task-filter.h"

void task_filter__keep_only(struct task_filter *filter, const struct target *target)
{
	filter->by_task = true;
	filter->by_thread = target->options->tids.count;
	filter->follows_children = !target->options->no_inherit && !filter->by_thread;
	vector__for_each(pid, &target->pids)
		map__entry(&filter->pids, *pid);
	vector__for_each(tid, &target->options->tids)
		map__entry(&filter->tids, *tid);
}

static bool wants_task(const struct task_filter *filter, s32 pid, s32 tid)
{
	return !filter->by_task ||
	       (filter->by_thread ? map__find(&filter->tids, tid) : map__find(&filter->pids, pid));
}

static bool keeps_sample(struct task_filter *filter, const struct entry *entry)
{
	struct sample sample;

	entry__decode(entry, &sample);
	if (!filter->by_source)
		return wants_task(filter, sample.pid, sample.tid);

	u64 *source =
		map__at(&filter->sources,
			{ .tid = sample.tid, .cpu = sample.cpu, .event = entry->event->index });

	*source = *source ?: sample.id;
	return *source == sample.id;
}

static void follow_fork(struct task_filter *filter, const struct entry *entry,
			const struct task_record *fork)
{
	if (fork->pid != fork->tid || (entry->record->misc & PERF_RECORD_MISC_FORK_EXEC))
		return;
	if (filter->follows_children && wants_task(filter, fork->ppid, fork->ptid))
		map__entry(&filter->pids, fork->pid);
	else
		map__remove(&filter->pids, fork->pid); /* its pid has gone to a stranger */
}

static bool keeps_side_band(struct task_filter *filter, const struct entry *entry)
{
	const struct record *record = entry->record;
	struct trailer running = trailer__decode(entry->event, record);
	struct task_record task = task_record__decode(record); /* the others start with a pid too */

	if (!filter->by_task)
		return true;
	switch (record->type) {
	case PERF_RECORD_FORK:
		follow_fork(filter, entry, &task);
		return map__find(&filter->pids, task.pid);
	case PERF_RECORD_EXIT:
	case PERF_RECORD_COMM:
	case PERF_RECORD_MMAP2:
		return task.pid == NO_TASK || map__find(&filter->pids, task.pid);
	case PERF_RECORD_SWITCH_CPU_WIDE:
		memset((void *)record->body, 0, 2 * sizeof(s32)); /* the other task */
		return wants_task(filter, running.pid, running.tid);
	default:
		return true;
	}
}

void task_filter__apply(struct task_filter *filter, struct batch *batch)
{
	if (!filter->by_task && !filter->by_source)
		return;

	const entry_vector *ordered = batch__in_order(batch);

	filter->ordered.count = 0;
	vector__append(&filter->ordered, ordered->data, ordered->count);
	batch->is_ordered = false;
	batch->samples.count = batch->side_band.count = 0;
	vector__for_each(entry, &filter->ordered) {
		bool is_sample = entry->record->type == PERF_RECORD_SAMPLE;

		if (is_sample ? keeps_sample(filter, entry) : keeps_side_band(filter, entry))
			vector__push(is_sample ? &batch->samples : &batch->side_band, *entry);
	}
}

void task_filter__exit(struct task_filter *filter)
{
	map__free(&filter->pids);
	map__free(&filter->tids);
	map__free(&filter->sources);
	vector__free(&filter->ordered);
}
