/*
 * A task's sampling period starts with the task, so on average its last half period has no sample,
 * and a shorter task has none at all. While that hides a notable share of the time, a standby form
 * of the event takes over. It samples whole CPUs if the user may, which has no such bias, and the
 * task filter keeps the target's samples. Otherwise it samples the target at a higher rate.
 *
 * Whole CPUs are also sampled while the target's threads run in short turns. A task's own event
 * must be stopped and started at each switch, which in a VM can take a quarter of a server's
 * throughput.
 */
#include "util/sampler/extension.h"

#include "util/base/clock.h"
#include "util/event/open.h"
#include "util/event/trial.h"
#include "util/sampler/bpf/wait-extension.h"
#include "util/sampler/cpu-times.h"

#define POLL_NS (10 * NSEC_PER_MSEC)
#define HOLD_NS NSEC_PER_SEC

enum {
	HIGHER_FREQUENCY = 10007,
	MOST_RATE_FACTOR = 11, /* over a usual rate that had to be lowered */
	/* The ring was sized for the usual rate, and short tasks have shallow stacks. */
	STACK_AT_HIGHER_FREQUENCY = 16 * KIB,
	/* Switching takes a call for each descriptor. */
	MOST_SWITCHED_DESCRIPTORS = 4096,
	/* These two count periods of the usual rate. */
	ALARMING_LOSS = 4,
	HIGHER_FREQUENCY_HOLD = 64,
	/* A second. About here they cost as much as sampling that CPU all the time. */
	MOST_SWITCHES_PER_CPU = 2000,
};

/* Of the sampled time. A higher rate slows the target, and whole CPUs do not. */
#define TOLERATED_LOSS_FOR_CPUS 0.03
#define TOLERATED_LOSS_FOR_RATE 0.06

struct short_tasks {
	struct extension base;
	struct evlist *list;
	const struct event_table *events;
	size_t nr_cpus;
	size_t first;	   /* the index of an event that has a standby */
	double usual_part; /* of a usual period, that one of its standby's samples stands for */
	double loss;	   /* beyond what is tolerated */
	double periods_since_alarm;
	u64 alarm_ns;
	bool is_enabled, has_just_switched;
};

/* A rate that the user chose is kept. */
static bool raise_rate(struct perf_event_attr *attr, const struct evsel *evsel,
		       const struct sampling_options *options)
{
	if (!attr->freq || evsel->has_own_period || options->frequency ||
	    sampling__highest_frequency() < 2 * HIGHER_FREQUENCY)
		return false;
	attr->sample_freq = MIN(HIGHER_FREQUENCY, MOST_RATE_FACTOR * attr->sample_freq);
	if (!options->stacks.size)
		attr->sample_stack_user = MIN(attr->sample_stack_user, STACK_AT_HIGHER_FREQUENCY);
	return true;
}

static bool add_standby(struct evlist *list, size_t index, const struct sampling_options *options)
{
	struct evsel *evsel = list->data[index];
	struct perf_event_attr attr = evsel->attr;

	if (!attr__samples_cpu_time(&attr) || !attr.inherit || attr.task ||
	    evlist__is_in_group(list, index))
		return false;
	attr.enable_on_exec = false;
	attr.inherit = !list->standby_is_cpu_wide;
	attr.exclude_idle |= list->standby_is_cpu_wide && attr__is_clock(&attr);
	if (!list->standby_is_cpu_wide && !raise_rate(&attr, evsel, options))
		return false;
	evsel->standby = xmemdup(&attr, sizeof(attr), sizeof(attr));
	return true;
}

static struct error *open_short_tasks(const struct sampler_setup *setup, struct extension **opened)
{
	const struct target *target = &setup->run->target;
	struct evlist *list = setup->events;
	AUTO(error) *too_many = events__check_limit(2 * list->count, target, ON_EACH_CPU);
	size_t first = list->count;

	if (too_many || target->is_cpu_wide || setup->options->per_thread_counts ||
	    target->threads.count * target->cpus.count > MOST_SWITCHED_DESCRIPTORS)
		return NULL;
	list->standby_is_cpu_wide = trial__may_watch_cpus();
	for (size_t index = list->count; index--;)
		first = add_standby(list, index, setup->options) ? index : first;
	if (first == list->count)
		return NULL;

	struct short_tasks *tasks = NEW(struct short_tasks);

	*tasks = (struct short_tasks){
		.base = { .type = &short_tasks_type, .poll_ns = POLL_NS },
		.list = list,
		.events = &setup->header->events,
		.nr_cpus = target->cpus.count,
		.first = first,
		.usual_part = list->standby_is_cpu_wide
				      ? 0
				      : (double)list->data[first]->attr.sample_freq /
						(double)list->data[first]->standby->sample_freq,
		.is_enabled = run__starts_at_exec(setup->run),
	};
	*opened = &tasks->base;
	return NULL;
}

static struct error *on_open(struct extension *extension, const struct sampler_setup *setup,
			     struct rings *rings)
{
	vector__for_each(descriptor, &setup->events->descriptors)
		if (descriptor->is_standby)
			task_filter__add_standby(setup->filter, descriptor->id,
						 descriptor->tid == NO_TASK);
	return NULL;
}

static void set_enabled(struct extension *extension, bool enabled)
{
	((struct short_tasks *)extension)->is_enabled = enabled;
}

/* Returns whether too much has been lost. */
static bool weigh_losses(struct short_tasks *tasks, const struct strbuf *round, size_t start)
{
	const struct evlist *list = tasks->list;
	double periods = 0;

	records__for_each(record, round, start) {
		if (record->type == PERF_RECORD_EXIT)
			tasks->loss += 0.5;
		else if (record->type == PERF_RECORD_SAMPLE &&
			 event_table__of(tasks->events, record) ==
				 tasks->events->data[tasks->first])
			periods += list->uses_standby ? tasks->usual_part : 1;
	}
	tasks->periods_since_alarm += periods;
	tasks->loss -=
		MIN(tasks->loss, periods * (list->standby_is_cpu_wide ? TOLERATED_LOSS_FOR_CPUS
								      : TOLERATED_LOSS_FOR_RATE));
	return tasks->loss >= ALARMING_LOSS;
}

/* With --off-cpu, a flood of waits is seen at once. Otherwise it takes two readings of the counts.
 */
static bool has_short_turns(const struct short_tasks *tasks, u64 now_ns)
{
	u64 flood_ns = wait_extension__last_flood_ns(
		extension__find_other(&tasks->base, &wait_extension_type));
	double rate = cpu_times__switch_rate(extension__find_other(&tasks->base, &cpu_times_type));

	return (flood_ns && now_ns - flood_ns < HOLD_NS) ||
	       rate > MOST_SWITCHES_PER_CPU * (double)tasks->nr_cpus;
}

/* A task that starts during a switch may inherit the old state, so each switch is made twice. */
static void on_drain(struct extension *extension, struct strbuf *round, size_t start)
{
	struct short_tasks *tasks = (struct short_tasks *)extension;
	u64 now_ns = clock__now_ns();

	if (weigh_losses(tasks, round, start)) {
		tasks->loss = tasks->periods_since_alarm = 0;
		tasks->alarm_ns = now_ns;
	}

	bool is_alarmed = tasks->alarm_ns && now_ns - tasks->alarm_ns < HOLD_NS &&
			  tasks->periods_since_alarm < HIGHER_FREQUENCY_HOLD;
	bool wants_standby =
		is_alarmed || (tasks->list->standby_is_cpu_wide && has_short_turns(tasks, now_ns));
	bool switches = wants_standby != tasks->list->uses_standby;

	tasks->list->uses_standby = wants_standby;
	if (tasks->is_enabled && (switches || tasks->has_just_switched))
		evlist__set_enabled(tasks->list, true);
	tasks->has_just_switched = switches;
}

static void release(struct extension *extension)
{
	free(extension);
}

const struct extension_type short_tasks_type = {
	.open = open_short_tasks,
	.on_open = on_open,
	.set_enabled = set_enabled,
	.on_drain = on_drain,
	.release = release,
};
