#include "util/sched/totals.h"

static struct task_totals *totals_of(struct sched_totals *totals, const struct task *task)
{
	if (task->index >= totals->by_task.count)
		vector__resize(&totals->by_task, task->index + 1);
	totals->by_task.data[task->index].task = task;
	return &totals->by_task.data[task->index];
}

void sched_totals__remember(struct sched_totals *totals, const struct step *step)
{
	if (step->cpu_id >= totals->by_cpu.count)
		vector__resize(&totals->by_cpu, step->cpu_id + 1);
	if (!step->ended.task || !duration__is_known(step->ended.run_ns))
		return;

	struct recent_slices *recent = &totals->by_cpu.data[step->cpu_id];

	recent->ring[recent->count++ % REMEMBERED_SLICES] =
		(typeof(*recent->ring)){ .task = step->ended.task,
					 .start_ns = step__start_ns(step),
					 .end_ns = step->event.time_ns };
}

void sched_totals__count_run(struct sched_totals *totals, const struct slice *slice)
{
	totals_of(totals, slice->task)->run_ns +=
		duration__is_known(slice->run_ns) ? slice->run_ns : 0;
}

void sched_totals__cover(struct sched_totals *totals, const struct step *step)
{
	totals->first_ns = MIN(totals->first_ns ?: UINT64_MAX, step__start_ns(step));
	totals->last_ns = MAX(totals->last_ns, step->event.time_ns);
}

void sched_totals__count_slice(struct sched_totals *totals, const struct slice *slice)
{
	struct task_totals *own = totals_of(totals, slice->task);

	sched_totals__count_run(totals, slice);
	own->nr_switches++;
	own->nr_migrations += slice->has_migrated;
	if (duration__is_known(slice->run_ns)) {
		own->shortest_run_ns =
			own->runs.count ? MIN(own->shortest_run_ns, slice->run_ns) : slice->run_ns;
		own->longest_run_ns = MAX(own->longest_run_ns, slice->run_ns);
		series__add(&own->runs, (double)slice->run_ns);
	}
	if (duration__is_known(slice->wait_ns))
		*(slice->earlier_state == 'R'	? &own->preempted_ns
		  : slice->earlier_state == 'D' ? &own->io_wait_ns
						: &own->sleep_ns) += slice->wait_ns;
	if (duration__is_known(slice->delay_ns))
		own->delay_ns += slice->delay_ns;
}

static void find_holders(const struct recent_slices *recent, struct worst_delay *worst)
{
	AUTO_MAP MAP(const struct task *, u64) held = { 0 };
	u64 start_ns = worst->end_ns - worst->ns;

	for (size_t age = 1; age <= MIN(recent->count, REMEMBERED_SLICES); age++) {
		const typeof(*recent->ring) *slice =
			&recent->ring[(recent->count - age) % REMEMBERED_SLICES];

		if (slice->end_ns <= start_ns)
			break;
		*map__at(&held, slice->task) += slice->end_ns - MAX(slice->start_ns, start_ns);
	}
	vector__sort_by(&held, value);
	for (size_t i = 0; i < MIN(held.count, MOST_HOLDERS); i++)
		worst->holders[i] = (struct holder){ .task = held.data[held.count - 1 - i].key,
						     .ns = held.data[held.count - 1 - i].value };
}

void sched_totals__count_arrival(struct sched_totals *totals, const struct step *step)
{
	struct task_totals *own = totals_of(totals, step->arrived);
	u64 delay_ns = step->arrival_delay_ns;

	if (!duration__is_known(delay_ns))
		return;
	own->delay_ns += delay_ns;
	histogram__add(&own->delays, delay_ns);
	if (delay_ns <= own->worst.ns)
		return;
	own->worst = (struct worst_delay){ .ns = delay_ns,
					   .end_ns = step->event.time_ns,
					   .cpu = step->event.cpu };
	find_holders(&totals->by_cpu.data[step->cpu_id], &own->worst);
}

void task_totals__merge(struct task_totals *sum, const struct task_totals *more)
{
	sum->task = sum->task ?: more->task;
	sum->run_ns += more->run_ns;
	sum->delay_ns += more->delay_ns;
	histogram__merge(&sum->delays, &more->delays);
	if (more->worst.ns > sum->worst.ns)
		sum->worst = more->worst;
}

void sched_totals__exit(struct sched_totals *totals)
{
	vector__for_each(own, &totals->by_task)
		histogram__exit(&own->delays);
	vector__free(&totals->by_task);
	vector__free(&totals->by_cpu);
}
