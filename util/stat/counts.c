#include "util/stat/counts.h"

struct count *counts__at(struct counts *counts, struct count_place place, size_t event)
{
	struct count_row *row = map__at(&counts->rows, place);

	if (event >= row->by_event.count)
		vector__resize(&row->by_event, event + 1);
	return &row->by_event.data[event];
}

void counts__add(struct counts *sum, const struct counts *more)
{
	vector__for_each(row, &more->rows) {
		vector__for_each(count, &row->value.by_event) {
			struct count *total = counts__at(
				sum, row->key, vector__index(&row->value.by_event, count));

			count__add(total, *count);
			total->nr_counters = count->nr_counters; /* the same counters, not more */
		}
	}
}

/* A thread gets one record per event and CPU. In a group's, only the record's own value counts. */
void counts__add_record(struct counts *counts, const struct event_table *events,
			const struct event *event, const struct record *record)
{
	struct read_record read = read_record__decode(record);
	struct count_place place = { .pid = read.pid, .tid = read.tid, .cpu = NO_CPU };
	AUTO_VECTOR counter_values values = { 0 };

	counter_values__decode(&read.values, event->attr.read_format, &values);
	vector__for_each(value, &values) {
		const struct event *counted = event_table__by_id(events, value->id) ?: event;

		if (values.count == 1 || counted == event)
			counts__at(counts, place, counted->index)->value += value->value;
	}
	map__at(&counts->rows, place)->is_sum |= record->misc & MISC_READ_IS_SUM;
}

static int compare_places(const void *first, const void *second, void *context)
{
	const struct count_place *a = first, *b = second;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->cpu, b->cpu);
}

void counts__sort(struct counts *counts)
{
	vector__sort(&counts->rows, compare_places, NULL);
}

void counts__exit(struct counts *counts)
{
	vector__for_each(row, &counts->rows)
		vector__free(&row->value.by_event);
	map__free(&counts->rows);
}
