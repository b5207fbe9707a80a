#include "util/stat/counting.h"

#include "util/event/open.h"
#include "util/event/probe.h"

static void set_enabled(void *events, bool enabled)
{
	evlist__set_enabled(events, enabled);
}

/* The same event for another type of core has the same typed name and a different PMU. */
static struct counter *find_sibling(struct counting *counting, size_t index)
{
	const struct evsel *evsel = counting->events->data[index];

	for (size_t i = index; evsel->shared_name && i--;) {
		const struct evsel *earlier = counting->events->data[i];

		if (earlier->shared_name && text__equal(earlier->shared_name, evsel->shared_name))
			return earlier->pmu < evsel->pmu
				       ? &counting->counters
						  .data[counting->counter_of_evsel.data[i]]
				       : NULL;
	}
	return NULL;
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
		attr->enable_on_exec = run__starts_at_exec(run);
		/* An inherited event would add the counts of a thread's children to its own. */
		attr->inherit = !target->is_cpu_wide && !target->options->no_inherit &&
				counting->aggregation != BY_THREAD;
	}
}

static void list_counters(struct counting *counting)
{
	vector__for_each(slot, counting->events) {
		const struct evsel *evsel = *slot;
		struct counter *counter =
			find_sibling(counting, vector__index(counting->events, slot));

		if (!counter)
			counter = vector__push(
				&counting->counters,
				{ .evsel = evsel, .name = evsel->shared_name ?: evsel->name });
		counter->is_supported |= !evsel->is_unsupported;
		vector__push(&counting->counter_of_evsel,
			     (u32)vector__index(&counting->counters, counter));
	}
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
	set_attributes(counting);
	TRY(evlist__probe(counting->events, target->is_cpu_wide));
	if (counting->aggregation == BY_THREAD && target->is_cpu_wide)
		target__list_all_threads(target);
	if (counting->aggregation == BY_THREAD)
		name_threads(counting);
	list_counters(counting);
	run->set_enabled = set_enabled;
	run->context = counting->events;
	return NULL;
}

struct error *counting__start(struct counting *counting)
{
	struct run *run = counting->run;

	TRY(run__prepare(run, (struct workload_options){ .argv = run->target.options->command }));
	TRY(events__check_limit(counting->events->count, &run->target, ON_ANY_CPU));
	TRY(evlist__open(counting->events, &run->target, ON_ANY_CPU, 0));
	counting->previous.count = 0;
	vector__resize(&counting->previous, counting->events->descriptors.count);
	run__enable(run);
	return run__release(run);
}

/* Each thread's and CPU's count is scaled for multiplexing before they are added up. */
static void read_each_place(struct counting *counting, struct counts *places)
{
	const struct evlist *events = counting->events;

	vector__for_each(descriptor, &events->descriptors) {
		struct counter_value *previous =
			&counting->previous.data[vector__index(&events->descriptors, descriptor)];
		struct counter_value now = *previous;
		struct count *count =
			counts__at(places,
				   (struct count_place){ .pid = descriptor->pid,
							 .tid = descriptor->tid,
							 .cpu = descriptor->cpu },
				   counting->counter_of_evsel.data[descriptor->evsel]);

		descriptor__read(descriptor, events->data[descriptor->evsel], &now);
		count->value += now.value - previous->value;
		count->running_ns += now.running_ns - previous->running_ns;
		/*
		 * On a hybrid CPU, a task's events for all core types are enabled, but only one
		 * runs at a time.
		 */
		count->enabled_ns = MAX(count->enabled_ns, now.enabled_ns - previous->enabled_ns);
		count->nr_counters = 1;
		*previous = now;
	}
}

void counting__read(struct counting *counting, struct counts *counts)
{
	struct count_place total = { .pid = NO_TASK, .tid = NO_TASK, .cpu = NO_CPU };
	SCOPED(counts) places = { 0 };

	if (counting->aggregation == OVER_ALL)
		map__entry(&counts->rows, total);
	read_each_place(counting, &places);
	vector__for_each(row, &places.rows) {
		struct count_place place = total;

		if (counting->aggregation == BY_CPUS)
			place.cpu = (s32)*map__at(&counting->groups.of_cpu, row->key.cpu);
		else if (counting->aggregation == BY_THREAD)
			place = (struct count_place){ .pid = row->key.pid,
						      .tid = row->key.tid,
						      .cpu = NO_CPU };
		vector__for_each(count, &row->value.by_event)
			count__add(counts__at(counts, place,
					      vector__index(&row->value.by_event, count)),
				   (struct count){ .value = count__scaled(*count),
						   .enabled_ns = count->enabled_ns,
						   .running_ns = count->running_ns,
						   .nr_counters = count->nr_counters });
	}
}

void counting__stop(struct counting *counting, struct counts *counts)
{
	if (!counting->run->target.is_command)
		evlist__set_enabled(counting->events, false);
	counting__read(counting, counts);
	evlist__close(counting->events);
}

void counting__exit(struct counting *counting)
{
	cpu_groups__exit(&counting->groups);
	vector__free(&counting->counters);
	vector__free(&counting->counter_of_evsel);
	map__free(&counting->thread_names);
	vector__free(&counting->previous);
}
