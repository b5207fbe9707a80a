#include "util/live/running-tasks.h"

#include "util/base/clock.h"
#include "util/task/proc.h"
#include "util/task/synth.h"

/* `pids` is ascending. Where whole CPUs are watched, every process is described instead. */
static void synthesize(const struct running_tasks *tasks, const int_vector *pids,
		       const struct record_builder *builder)
{
	const struct target_options *asked = tasks->target->options;
	struct synth_options options = {
		.proc_path = PROC_PATH,
		.pids = tasks->target->pids.count && !asked->sees_all_cpus ? pids : NULL,
		.tids = asked->tids.count && !asked->sees_all_cpus ? &asked->tids : NULL,
		.data_maps = tasks->data_maps,
	};

	synth__tasks(builder, &options, tasks->pool);
}

void running_tasks__describe(const struct running_tasks *tasks, struct strbuf *out)
{
	const struct target *target = tasks->target;
	struct record_builder builder = { .out = out, .event = tasks->event };

	if (target->is_command)
		synth__process(&builder, target->pids.data[0], getpid(),
			       lbasename(target->options->command[0]));
	else
		synthesize(tasks, &target->pids, &builder);
}

static void drop_strangers(int_vector *pids, const int_vector *strangers)
{
	size_t kept = 0;

	vector__for_each(pid, pids)
		if (!number__in_list(strangers, *pid))
			pids->data[kept++] = *pid;
	pids->count = kept;
}

/* Those that are known to live, and those that they may have started unseen. */
static void list_processes(const struct running_tasks *tasks, int_vector *pids)
{
	const struct target *target = tasks->target;
	AUTO_VECTOR int_vector strangers = { 0 };

	vector__append(pids, target->pids.data, target->pids.count);
	if (!pids->count || target->options->no_inherit || target->options->tids.count)
		return;
	/* A thread that the recording only mentions as a parent has no name. */
	vector__for_each(entry, &tasks->machine->threads)
		if (entry->value.pid > 0 && entry->value.comm != NO_ID && !entry->value.exited)
			vector__push(pids, entry->value.pid);
	pids__add_descendants(pids);
	vector__append(&strangers, tasks->left_out.data, tasks->left_out.count);
	if (strangers.count)
		pids__add_descendants(&strangers);
	number__sort_list(&strangers);
	drop_strangers(pids, &strangers);
	number__sort_list(pids);
}

static bool has_gap(const struct strbuf *round)
{
	records__for_each(record, round, 0)
		if (record__marks_lost_maps(record))
			return true;
	return false;
}

/* A FORK record would make a new thread of one that goes on. */
void running_tasks__mend_gaps(const struct running_tasks *tasks, struct strbuf *round)
{
	if (!has_gap(round))
		return;

	AUTO_VECTOR int_vector pids = { 0 };
	SCOPED(strbuf) records = { 0 };
	struct record_builder builder = { .out = &records, .event = tasks->event };

	list_processes(tasks, &pids);
	builder.trailer.time_ns = clock__read_ns(tasks->event->attr.clockid);
	synthesize(tasks, &pids, &builder);
	records__for_each(record, &records, 0)
		if (record->type != PERF_RECORD_FORK)
			strbuf__add(round, record, record->size);
}

void running_tasks__exit(struct running_tasks *tasks)
{
	vector__free(&tasks->left_out);
}
