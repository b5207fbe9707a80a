#include "util/sampler/task-filter.h"

#include "util/base/clock.h"
#include "util/runtime/readings.h"
#include "util/sampler/wait-notes.h"

#include <signal.h>

/* How long after its EXIT record the kernel may still be tearing a thread down. */
#define TEARDOWN_NS (100 * NSEC_PER_MSEC)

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

void task_filter__add_standby(struct task_filter *filter, u64 id, bool is_cpu_wide)
{
	map__entry(&filter->standby_ids, id);
	filter->by_side_band |= is_cpu_wide;
}

static bool is_followed(const struct task_filter *filter, const struct entry *entry, s32 pid,
			s32 tid)
{
	const struct followed_thread *thread = map__find(&filter->followed, tid);

	return thread && thread->pid == pid &&
	       (!thread->exited_ns || entry->when < thread->exited_ns ||
		(entry->when < thread->exited_ns + TEARDOWN_NS &&
		 record__cpumode(entry->record) == PERF_RECORD_MISC_KERNEL));
}

static bool keeps_sample(struct task_filter *filter, const struct entry *entry)
{
	struct sample sample;

	entry__decode(entry, &sample);
	/* prof made it, or chose the threads for it. */
	if (attr__is_dummy(&entry->event->attr) || event__has_wait_notes(entry->event))
		return true;

	bool is_standby = map__find(&filter->standby_ids, sample.id);

	if (filter->by_side_band && (is_standby || event__has_readings(entry->event)))
		return is_followed(filter, entry, sample.pid, sample.tid);
	if (!filter->by_source || sample.id >= FIRST_MADE_UP_ID)
		return wants_task(filter, sample.pid, sample.tid);

	u64 *source = map__at(&filter->sources, { .tid = sample.tid,
						  .cpu = sample.cpu,
						  .event = entry->event->index,
						  .is_standby = is_standby });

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

static void follow_side_band(struct task_filter *filter, const struct entry *entry)
{
	const struct record *record = entry->record;
	struct trailer running = trailer__decode(entry->event, record);
	struct task_record task = task_record__decode(record);
	struct comm_record comm;

	switch (record->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*map__at(&filter->followed, task.tid) = (struct followed_thread){
			.pid = task.pid,
			.exited_ns = record->type == PERF_RECORD_EXIT ? entry->when : 0
		};
		break;
	case PERF_RECORD_COMM:
		comm = comm_record__decode(record);
		*map__at(&filter->followed, comm.tid) = (struct followed_thread){ .pid = comm.pid };
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		filter->has_lost |= record->type == PERF_RECORD_LOST;
		if (!is_followed(filter, entry, running.pid, running.tid))
			memset((u8 *)record + record->size - entry->event->trailer_size, 0,
			       2 * sizeof(s32));
		break;
	default:
		break;
	}
}

/* An exit may be among what was lost, and the thread's id could go to a stranger. */
static void forget_exited(struct task_filter *filter, u64 time_ns)
{
	for (size_t i = filter->followed.count; i--;) {
		struct followed_thread *thread = &filter->followed.data[i].value;
		s32 tid = filter->followed.data[i].key;

		if (filter->has_lost && !thread->exited_ns && kill(tid, 0) != 0 && errno == ESRCH)
			thread->exited_ns =
				clock__read_ns(filter->ordered.data->event->attr.clockid);
		if (thread->exited_ns && thread->exited_ns + TEARDOWN_NS < time_ns)
			map__remove(&filter->followed, tid);
	}
	filter->has_lost = false;
}

static bool keeps_side_band(struct task_filter *filter, const struct entry *entry)
{
	const struct record *record = entry->record;
	struct trailer running = trailer__decode(entry->event, record);
	struct task_record task = task_record__decode(record); /* the others start with a pid too */

	if (filter->by_side_band)
		follow_side_band(filter, entry);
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
	if (!filter->by_task && !filter->by_source && !filter->by_side_band)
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
	if (filter->ordered.count)
		forget_exited(filter, vector__last(&filter->ordered)->when);
}

void task_filter__exit(struct task_filter *filter)
{
	map__free(&filter->pids);
	map__free(&filter->tids);
	map__free(&filter->sources);
	map__free(&filter->standby_ids);
	map__free(&filter->followed);
	vector__free(&filter->ordered);
}
