/*
 * Exact totals for each thread, for `record -s`.
 *
 * The kernel writes a READ record for each inherited thread as it exits, and adds its count to that
 * of the thread that it descends from. So that one's own count is its total less those records;
 * unless some of its descendants are still alive, and then only the sum can be known.
 *
 * An exiting thread writes that record from whichever CPU it is on, which would corrupt a ring that
 * has any other writer. The kernel does serialize the READ records of one descriptor. So counting
 * is done by copies of the events, and each of their descriptors has a ring to itself.
 */
#include "util/sampler/extension.h"

#include "util/event/open.h"
#include "util/event/pins.h"
#include "util/event/rings.h"

#define LARGEST_RING (256 * KIB)

struct started_thread {
	s32 parent;
	bool has_exited;
};

struct thread_totals {
	struct extension base;
	const struct event_table *events;
	struct evlist counters; /* in the order of the user's events */
	struct rings rings;
	MAP(u64, u64) exited_by_id;
	MAP(s32, struct started_thread) started; /* by tid */
	bool has_lost_records;
};

static void copy_as_counters(struct evlist *counters, const struct evlist *events)
{
	for (size_t i = 0; i < events->count && !events->data[i]->is_internal; i++) {
		const struct evsel *evsel = events->data[i];
		struct evsel *counter = evlist__add(counters, 0, 0, evsel->name);
		struct perf_event_attr *attr = &counter->attr;

		*attr = evsel->attr;
		attr->sample_period = attr->freq = attr->precise_ip = 0;
		attr->sample_type &= MADE_UP_SAMPLE_FIELDS;
		attr->branch_sample_type = attr->sample_regs_user = attr->sample_stack_user = 0;
		attr->mmap = attr->mmap2 = attr->mmap_data = attr->build_id = attr->comm =
			attr->task = attr->ksymbol = attr->context_switch = false;
		attr->inherit_stat = true;
		counter->pmu = evsel->pmu;
		counter->filter = evsel->filter ? xstrdup(evsel->filter) : NULL;
	}
}

/*
 * These rings may take half of the memory that can be locked. A thread for which none is left hears
 * of no exits, and so gets the sum over the threads that it starts.
 */
static struct error *add_rings(struct thread_totals *totals, struct run *run)
{
	const struct evlist *counters = &totals->counters;
	size_t nr_cpus = run->target.cpus.count, page = (size_t)getpagesize(), size = LARGEST_RING;
	size_t budget = rings__largest_default_size() * nr_cpus / 2;

	while (size > page && (size + page) * counters->descriptors.count > budget)
		size /= 2;
	vector__for_each(descriptor, &counters->descriptors) {
		if (totals->rings.count && descriptor->tid != descriptor[-1].tid &&
		    (totals->rings.count + counters->count * nr_cpus) * (size + page) > budget)
			break;

		int errnum = rings__add(&totals->rings, descriptor->fd, descriptor->cpu, size);

		if (errnum)
			return error__remedy(
				error__system(errnum,
					      "cannot lock memory for each thread's counts"),
				"Count fewer events, or raise `ulimit -l` or kernel.perf_event_mlock_kb.");
		if (descriptor->tid == descriptor->pid)
			run__watch(run, descriptor->fd);
	}
	return NULL;
}

static struct error *open_totals(const struct sampler_setup *setup, struct extension **opened)
{
	struct run *run = setup->run;

	if (!setup->options->per_thread_counts)
		return NULL;
	if (run->target.is_cpu_wide)
		return error__remedy(
			error__usage("-s counts threads, which whole CPUs do not have"),
			"Give a command, -p or -t.");

	struct thread_totals *totals = NEW(struct thread_totals);

	*totals = (struct thread_totals){ .base.type = &thread_totals_type,
					  .events = &setup->header->events };
	*opened = &totals->base;
	copy_as_counters(&totals->counters, setup->events);
	vector__for_each(evsel, setup->events)
		(*evsel)->is_counted_elsewhere = setup->options->no_samples && !(*evsel)->attr.task;
	vector__for_each(thread, &run->target.threads)
		evlist__pin_thread(&totals->counters, thread->tid);
	TRY(evlist__open(&totals->counters, &run->target, ON_EACH_CPU, 0));
	return setup->events->data[0]->attr.inherit ? add_rings(totals, run) : NULL;
}

/* The counters' records pass as those of the user's events. */
static struct error *on_open(struct extension *extension, const struct sampler_setup *setup,
			     struct rings *rings)
{
	const struct thread_totals *totals = (struct thread_totals *)extension;
	struct event_table *events = &setup->header->events;

	vector__for_each(descriptor, &totals->counters.descriptors) {
		events->data[descriptor->evsel]->attr.inherit_stat = true;
		event_table__add_id(events, events->data[descriptor->evsel], descriptor->id);
	}
	return NULL;
}

static void set_enabled(struct extension *extension, bool enabled)
{
	evlist__set_enabled(&((struct thread_totals *)extension)->counters, enabled);
}

static void note_read(struct thread_totals *totals, const struct event *event,
		      const struct record *record)
{
	struct read_record read = read_record__decode(record);
	AUTO_VECTOR counter_values values = { 0 };

	counter_values__decode(&read.values, event->attr.read_format, &values);
	vector__for_each(value, &values)
		*map__at(&totals->exited_by_id, value->id) += value->value;
	map__at(&totals->started, read.tid)->has_exited = true;
}

static void on_drain(struct extension *extension, struct strbuf *records, size_t start)
{
	struct thread_totals *totals = (struct thread_totals *)extension;
	const struct event_table *events = totals->events;

	rings__drain(&totals->rings, events, records);
	records__for_each(record, records, start) {
		totals->has_lost_records |= record->type == PERF_RECORD_LOST;
		if (record->type == PERF_RECORD_READ) {
			note_read(totals, event_table__of(events, record) ?: events->data[0],
				  record);
		} else if (record->type == PERF_RECORD_FORK) {
			struct task_record fork = task_record__decode(record);

			map__at(&totals->started, fork.tid)->parent = fork.ptid;
		}
	}
}

/* Lists the attached threads that have a descendant whose count never came. */
static void find_sums(const struct thread_totals *totals, int_vector *sums)
{
	vector__for_each(entry, &totals->started) {
		s32 ancestor = entry->value.parent;
		const struct started_thread *older;

		if (entry->value.has_exited)
			continue;
		for (size_t steps = 0; steps < totals->started.count &&
				       (older = map__find(&totals->started, ancestor));
		     steps++)
			ancestor = older->parent;
		vector__push(sums, ancestor);
	}
	number__sort_list(sums);
}

/* Appends READ records for the threads that the counters were opened on. */
static void finish(struct extension *extension, struct strbuf *out)
{
	struct thread_totals *totals = (struct thread_totals *)extension;
	const struct event_table *events = totals->events;
	const struct evlist *counters = &totals->counters;
	AUTO_VECTOR int_vector sums = { 0 };

	rings__report_last_loss(totals->rings.nr_lost, counters, events, out);
	find_sums(totals, &sums);
	vector__for_each(descriptor, &counters->descriptors) {
		const struct event *event = events->data[descriptor->evsel];
		const u64 *exited = map__find(&totals->exited_by_id, descriptor->id);
		struct counter_value value = { .id = descriptor->id };
		struct record_builder builder = {
			.out = out,
			.event = event,
			.trailer = { .id = descriptor->id,
				     .pid = descriptor->pid,
				     .tid = descriptor->tid,
				     .cpu = descriptor->cpu },
		};

		descriptor__read(descriptor, counters->data[descriptor->evsel], &value);

		bool is_sum = event->attr.inherit && (totals->has_lost_records || value.lost ||
						      number__in_list(&sums, descriptor->tid));

		value.value -= exited ? MIN(*exited, value.value) : 0;
		record_builder__add_read(&builder, descriptor->pid, descriptor->tid, &value,
					 is_sum ? MISC_READ_IS_SUM : 0);
	}
}

static void release(struct extension *extension)
{
	struct thread_totals *totals = (struct thread_totals *)extension;

	evlist__exit(&totals->counters);
	rings__exit(&totals->rings);
	map__free(&totals->exited_by_id);
	map__free(&totals->started);
	free(totals);
}

const struct extension_type thread_totals_type = {
	.open = open_totals,
	.on_open = on_open,
	.set_enabled = set_enabled,
	.on_drain = on_drain,
	.finish = finish,
	.release = release,
};
