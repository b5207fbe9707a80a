#include "util/sampler/thread-totals.h"

struct error *thread_totals__prepare(struct thread_totals *totals, const struct target *target)
{
	const struct perf_event_attr pin = { .type = PERF_TYPE_SOFTWARE,
					     .config = PERF_COUNT_SW_DUMMY,
					     .disabled = true,
					     .exclude_kernel = true };

	if (target->is_cpu_wide)
		return error__remedy(
			error__usage("-s counts threads, which whole CPUs do not have"),
			"Give a command, -p or -t.");
	vector__for_each(thread, &target->threads) {
		int fd = perf_event_open(&pin, thread->tid, NO_CPU, -1, 0);

		if (fd >= 0)
			vector__push(&totals->pins, fd);
	}
	return NULL;
}

static void note_read(struct thread_totals *totals, const struct event *event,
		      const struct record *record)
{
	struct read_record read = read_record__decode(record);
	AUTO_VECTOR counter_values values = { 0 };
	u64 id = trailer__decode(event, record).id;

	counter_values__decode(&read.values, event->attr.read_format, &values);
	vector__for_each(value, &values)
		if (value->id == id)
			*map__at(&totals->exited_by_id, id) += value->value;
	map__at(&totals->started, read.tid)->has_exited = true;
}

void thread_totals__observe(struct thread_totals *totals, const struct event_table *events,
			    const struct strbuf *records, size_t start)
{
	records__for_each(record, records, start) {
		if (record->type == PERF_RECORD_READ) {
			note_read(totals, event_table__of(events, record), record);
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
		const struct offspring *older;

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

void thread_totals__add_attached(const struct thread_totals *totals, const struct evlist *list,
				 const struct event_table *events, const counter_values *values,
				 bool records_were_lost, struct strbuf *out)
{
	AUTO_VECTOR int_vector sums = { 0 };

	find_sums(totals, &sums);
	vector__for_each(descriptor, &list->descriptors) {
		const struct event *event = events->data[descriptor->evsel];
		struct counter_value value =
			values->data[vector__index(&list->descriptors, descriptor)];
		const u64 *exited = map__find(&totals->exited_by_id, descriptor->id);
		struct record_builder builder = {
			out,
			event,
			{ .id = descriptor->id, descriptor->pid, descriptor->tid, descriptor->cpu }
		};
		bool is_sum = event->attr.inherit &&
			      (records_were_lost || number__in_list(&sums, descriptor->tid));

		value.value -= exited ? MIN(*exited, value.value) : 0;
		if (event->attr.inherit_stat)
			record_builder__add_read(&builder, descriptor->pid, descriptor->tid, &value,
						 is_sum ? MISC_READ_IS_SUM : 0);
	}
}

void thread_totals__exit(struct thread_totals *totals)
{
	vector__for_each(fd, &totals->pins)
		close(*fd);
	vector__free(&totals->pins);
	map__free(&totals->exited_by_id);
	map__free(&totals->started);
}
