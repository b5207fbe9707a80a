#include "util/sampler/thread-totals.h"

#include "util/event/open.h"

#define LARGEST_RING (256 * KIB)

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
 * When it switches between a thread and one that it started, the kernel may swap their events and
 * mix up the counts. An event that is not inherited, on each thread, prevents that.
 */
static void pin_events(struct thread_totals *totals, const struct target *target)
{
	const struct perf_event_attr pin = { .type = PERF_TYPE_SOFTWARE,
					     .config = PERF_COUNT_SW_DUMMY,
					     .disabled = true,
					     .exclude_kernel = true };

	vector__for_each(thread, &target->threads) {
		int fd = perf_event_open(&pin, thread->tid, NO_CPU, -1, 0);

		if (fd >= 0)
			vector__push(&totals->pins, fd);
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

struct error *thread_totals__open(struct thread_totals *totals, const struct evlist *events,
				  struct run *run)
{
	if (run->target.is_cpu_wide)
		return error__remedy(
			error__usage("-s counts threads, which whole CPUs do not have"),
			"Give a command, -p or -t.");
	copy_as_counters(&totals->counters, events);
	pin_events(totals, &run->target);
	TRY(evlist__open(&totals->counters, &run->target, ON_EACH_CPU, 0));
	return events->data[0]->attr.inherit ? add_rings(totals, run) : NULL;
}

void thread_totals__describe(const struct thread_totals *totals, struct event_table *events)
{
	vector__for_each(descriptor, &totals->counters.descriptors) {
		events->data[descriptor->evsel]->attr.inherit_stat = true;
		event_table__add_id(events, events->data[descriptor->evsel], descriptor->id);
	}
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

void thread_totals__drain(struct thread_totals *totals, const struct event_table *events,
			  struct strbuf *records, size_t start)
{
	if (!totals->counters.count)
		return;
	rings__drain(&totals->rings, events, records);
	records__for_each(record, records, start) {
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

void thread_totals__finish(struct thread_totals *totals, const struct event_table *events,
			   bool records_were_lost, struct strbuf *out)
{
	const struct evlist *counters = &totals->counters;
	AUTO_VECTOR int_vector sums = { 0 };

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

		bool is_sum = event->attr.inherit && (records_were_lost || value.lost ||
						      number__in_list(&sums, descriptor->tid));

		value.value -= exited ? MIN(*exited, value.value) : 0;
		record_builder__add_read(&builder, descriptor->pid, descriptor->tid, &value,
					 is_sum ? MISC_READ_IS_SUM : 0);
	}
}

void thread_totals__exit(struct thread_totals *totals)
{
	evlist__exit(&totals->counters);
	rings__exit(&totals->rings);
	vector__for_each(fd, &totals->pins)
		close(*fd);
	vector__free(&totals->pins);
	map__free(&totals->exited_by_id);
	map__free(&totals->started);
}
