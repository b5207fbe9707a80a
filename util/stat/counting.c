#include "util/stat/counting.h"

#include "util/data/event-names.h"
#include "util/event/open.h"
#include "util/event/trial.h"
#include "util/probe/placing.h"
#include "util/stat/metric-events.h"

#include <sys/ioctl.h>

static void set_enabled(void *events, bool enabled)
{
	evlist__set_enabled(events, enabled);
}

bool evlist__is_all_uncore(const struct evlist *list)
{
	bool has_any = false;

	vector__for_each(evsel, list) {
		if (!evsel__is_uncore(*evsel) && (*evsel)->timer != TIMER_ELAPSED)
			return false;
		has_any |= !(*evsel)->timer;
	}
	return has_any;
}

static void name_threads(struct counting *counting)
{
	AUTO_FD proc = proc__open();

	vector__for_each(thread, &counting->run->target.threads)
		proc__read_comm(proc, thread->tid,
				map__at(&counting->thread_names, thread->tid)->comm);
}

static void set_attributes(const struct counting *counting)
{
	const struct run *run = counting->run;
	const struct target *target = &run->target;

	vector__for_each(evsel, counting->events) {
		struct perf_event_attr *attr = &(*evsel)->attr;

		attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr->sample_period = attr->freq = 0;
		attr->disabled = true;
		attr->enable_on_exec = run__starts_at_exec(run) && !evsel__is_uncore(*evsel);
		/* An inherited event would add the counts of a thread's children to its own. */
		attr->inherit = !target->is_cpu_wide && !target->options->no_inherit &&
				counting->aggregation != BY_THREAD && !evsel__is_uncore(*evsel);
	}
}

static struct counter *counter_for(struct counting *counting, const struct evsel *evsel)
{
	vector__for_each(counter, &counting->counters) {
		if (counter->evsel->origin == evsel->origin) {
			counter->only_core = NULL;
			return counter;
		}
	}
	return vector__push(
		&counting->counters,
		{ .evsel = evsel,
		  .name = evsel->shared_name ?: evsel->name,
		  .event = evsel->alias ? xstrdup(evsel->alias) : event_names__plain(&evsel->attr),
		  .only_core = evsel->pmu && evsel->pmu->is_one_of_several ? evsel->pmu : NULL });
}

void counting__list_counters(struct counting *counting)
{
	vector__for_each(evsel, counting->events) {
		struct counter *counter = counter_for(counting, *evsel);

		counter->is_supported |= !(*evsel)->is_unsupported;
		vector__push(&counting->counter_of_evsel,
			     (u32)vector__index(&counting->counters, counter));
	}
}

/* Refuses an event whose counts would not be those of the places that are shown. */
static struct error *check_places(const struct counting *counting, const struct evsel *evsel)
{
	const struct target *target = &counting->run->target;
	const char *name = evsel->shared_name ?: evsel->name;

	if (evsel__is_uncore(evsel) && counting->aggregation == BY_THREAD)
		return error__usage("%s counts for a whole package, so not --per-thread", name);
	if (evsel__counts_whole_core(evsel) &&
	    (!target->is_cpu_wide || target->cgroup >= 0 || target->options->cpus.count ||
	     (counting->aggregation != OVER_ALL && !counting__sums_cpus(counting))))
		return error__remedy(
			error__usage("%s counts both threads of a core together", name),
			"Count the whole system with -a, if need be --per-core.");
	return NULL;
}

struct error *counting__prepare(struct counting *counting)
{
	struct run *run = counting->run;
	struct target *target = &run->target;

	if (counting->aggregation == BY_CPUS && !target->is_cpu_wide)
		return error__usage("counts for each %s need whole CPUs: add -a or -C",
				    cpu_level__name(counting->level));
	if (counting->aggregation == BY_CPUS)
		cpu_groups__init(&counting->groups, counting->level);
	if (counting->aggregation == BY_THREAD && target->is_command)
		return error__remedy(
			error__usage("--per-thread needs running threads: add -p, -t or -a"),
			"For a command's threads, use `prof record -s -n` and `prof report -T`.");
	vector__for_each(evsel, counting->events)
		TRY(check_places(counting, *evsel));
	TRY(evlist__place_probes(counting->events, target));
	set_attributes(counting);
	TRY(evlist__try_out(counting->events, target->is_cpu_wide));
	if (counting->aggregation == BY_THREAD && target->is_cpu_wide)
		target__list_all_threads(target);
	if (counting->aggregation == BY_THREAD)
		name_threads(counting);
	counting__list_counters(counting);
	run->set_enabled = set_enabled;
	run->context = counting->events;
	return NULL;
}

/* No exec starts these. */
static void enable_uncore(const struct evlist *events)
{
	vector__for_each(descriptor, &events->descriptors)
		if (descriptor->leads && evsel__is_uncore(events->data[descriptor->evsel]))
			ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0);
}

struct error *counting__start(struct counting *counting)
{
	struct run *run = counting->run;

	TRY(run__prepare(run, (struct workload_options){ .argv = run->target.options->command }));
	TRY(events__check_limit(counting->events->count, &run->target, ON_ANY_CPU));
	TRY(evlist__open(counting->events, &run->target, ON_ANY_CPU, 0));
	breakpoints__exit(&counting->breakpoints);
	breakpoints__init(&counting->breakpoints, counting->events, run);
	counting->previous.count = 0;
	vector__resize(&counting->previous, counting->events->descriptors.count);
	run__enable(run);
	if (run__starts_at_exec(run))
		enable_uncore(counting->events);
	return run__release(run);
}

static struct count read_increase(struct counting *counting, const struct descriptor *descriptor)
{
	const struct evlist *events = counting->events;
	struct counter_value *latest =
		&counting->previous.data[vector__index(&events->descriptors, descriptor)];
	struct counter_value before = *latest;

	descriptor__read(descriptor, events->data[descriptor->evsel], latest);
	return (struct count){ .value = latest->value - before.value,
			       .enabled_ns = latest->enabled_ns - before.enabled_ns,
			       .running_ns = latest->running_ns - before.running_ns,
			       .nr_counters = 1 };
}

static const struct count_place total = { .pid = NO_TASK, .tid = NO_TASK, .cpu = NO_CPU };

/* Each thread's, CPU's and box's count is scaled for multiplexing before they are added up. */
static void add_scaled(struct counting *counting, struct counts *counts, struct count_place from,
		       size_t counter, struct count count)
{
	struct count_place place = total;

	if (counting->aggregation == BY_CPUS)
		place.cpu = (s32)*map__at(&counting->groups.of_cpu, from.cpu);
	else if (counting->aggregation == BY_THREAD)
		place = (struct count_place){ .pid = from.pid, .tid = from.tid, .cpu = NO_CPU };
	count.value = count__scaled(count);
	count__add(counts__at(counts, place, counter), count);
}

/* On a hybrid CPU, a task's events for all core types are enabled, but only one runs at a time. */
static void add_type_of_core(struct count *sum, struct count count)
{
	sum->value += count.value;
	sum->running_ns += count.running_ns;
	sum->enabled_ns = MAX(sum->enabled_ns, count.enabled_ns);
	sum->nr_counters = 1;
}

void counting__read(struct counting *counting, struct counts *counts)
{
	SCOPED(counts) places = { 0 };

	if (counting->aggregation == OVER_ALL)
		map__entry(&counts->rows, total);
	vector__for_each(descriptor, &counting->events->descriptors) {
		struct count_place place = { .pid = descriptor->pid,
					     .tid = descriptor->tid,
					     .cpu = descriptor->cpu };
		u32 counter = counting->counter_of_evsel.data[descriptor->evsel];
		struct count count = read_increase(counting, descriptor);

		if (evsel__is_uncore(counting->events->data[descriptor->evsel]))
			add_scaled(counting, counts, place, counter, count);
		else
			add_type_of_core(counts__at(&places, place, counter), count);
	}
	vector__for_each(row, &places.rows)
		vector__for_each(count, &row->value.by_event)
			add_scaled(counting, counts, row->key,
				   vector__index(&row->value.by_event, count), *count);
}

void counting__stop(struct counting *counting, struct counts *counts)
{
	if (!counting->run->target.is_command)
		evlist__set_enabled(counting->events, false);
	counting__read(counting, counts);
	breakpoints__conclude(&counting->breakpoints);
	evlist__close(counting->events);
}

void counting__exit(struct counting *counting)
{
	cpu_groups__exit(&counting->groups);
	vector__for_each(counter, &counting->counters)
		free(counter->event);
	vector__free(&counting->counters);
	vector__free(&counting->counter_of_evsel);
	map__free(&counting->thread_names);
	vector__free(&counting->previous);
	breakpoints__exit(&counting->breakpoints);
}
