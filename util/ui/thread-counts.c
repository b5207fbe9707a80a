#include "util/ui/thread-counts.h"

#define SUM_LABEL "  (sum: includes threads that it started, of which the kernel gave no counts)"

struct count_widths {
	int pid, tid, name;
	int_vector events;
};

static int digits(s64 value)
{
	return snprintf(NULL, 0, "%" PRId64, value);
}

static void measure_counts(const struct counts *counts, const struct event_table *events,
			   struct count_widths *widths)
{
	vector__for_each(event, events) {
		int width = (int)strlen((*event)->name);

		widths->name = MAX(widths->name, width);
		vector__for_each(row, &counts->rows)
			width = MAX(
				width,
				digits((s64)count_row__get(&row->value, (*event)->index).value));
		vector__push(&widths->events, (*event)->attr.inherit_stat ? width : 0);
	}
	vector__for_each(row, &counts->rows) {
		widths->pid = MAX(widths->pid, digits(row->key.pid));
		widths->tid = MAX(widths->tid, digits(row->key.tid));
	}
}

void thread_counts__print(struct counts *counts, const struct event_table *events, bool raw,
			  FILE *out)
{
	struct count_widths widths = { .pid = 4, .tid = 4, .name = 4 };
	int widest = 5;

	counts__sort(counts);
	measure_counts(counts, events, &widths);
	fprintf(out, "# %*s  %*s", widths.pid, "PID", widths.tid, "TID");
	for (size_t i = 0; i < events->count; i++) {
		widest = MAX(widest, widths.events.data[i]);
		if (!raw && widths.events.data[i])
			fprintf(out, "  %*s", widths.events.data[i], events->data[i]->name);
	}
	if (raw)
		fprintf(out, "  %-*s  %*s", widths.name, "Name", widest, "Count");
	fputc('\n', out);

	vector__for_each(row, &counts->rows) {
		const char *label = row->value.is_sum ? SUM_LABEL : "";
		bool starts_line = true;

		for (size_t i = 0; i < events->count; i++) {
			u64 value = count_row__get(&row->value, i).value;

			if (!widths.events.data[i])
				continue;
			if (starts_line)
				fprintf(out, "  %*d  %*d", widths.pid, row->key.pid, widths.tid,
					row->key.tid);
			if (raw)
				fprintf(out, "  %-*s  %*" PRIu64 "%s\n", widths.name,
					events->data[i]->name, widest, value, label);
			else
				fprintf(out, "  %*" PRIu64, widths.events.data[i], value);
			starts_line = raw;
		}
		if (!raw)
			fprintf(out, "%s\n", label);
	}
	vector__free(&widths.events);
}
