#include "util/stat/lines.h"

static const char *absence_of(const struct counting *counting, const struct counter *counter,
			      const struct stat_result *result)
{
	const struct run *run = counting->run;
	/* A task that slept throughout was counted, and did nothing. */
	bool has_slept = !result->enabled_ns && run->is_enabled && !run->target.is_cpu_wide &&
			 !evsel__is_uncore(counter->evsel);

	if (!counter->is_supported)
		return "<not supported>";
	return result->running_ns || has_slept ? NULL : "<not counted>";
}

static struct stat_line line_for(const struct counting *counting, const stat_row *row, size_t index,
				 double elapsed_ns)
{
	const struct counter *counter = &counting->counters.data[index];
	const struct stat_result *result = &row->data[index];
	bool is_clock = attr__is_clock(&counter->evsel->attr);
	double scale = is_clock ? 1e-6 : counter->evsel->scale;
	struct stat_line line = {
		.nr_counters = result->nr_counters,
		.name = counter->name,
		.unit = is_clock ? "msec" : counter->evsel->unit ?: "",
		.absence = absence_of(counting, counter, result),
		.value = result->value.mean * scale,
		.is_fractional = scale != 1,
		.spread_percent = series__error_percent(&result->value),
		.running_percent = 100,
		.running_ns = result->running_ns / result->value.count,
	};

	if (result->running_ns < result->enabled_ns)
		line.running_percent = percent(result->running_ns, result->enabled_ns);
	if (!line.absence) {
		line.has_spread = result->value.count > 1;
		line.metric = metric__derive(counting, row, index, elapsed_ns);
	}
	return line;
}

static char *name_place(const struct counting *counting, const struct count_place *place)
{
	const struct thread_name *name = map__find(&counting->thread_names, place->tid);

	if (name) {
		AUTO_FREE char *comm = text__printable(name->comm);

		return format_new("%s-%d", comm, place->tid);
	}
	return place->cpu == NO_CPU ? NULL : xstrdup(counting->groups.names.data[place->cpu].text);
}

void stat_lines__list(struct stat_lines *lines, const struct counting *counting,
		      const struct stat_results *results, bool hides_zeroes)
{
	size_t nr_rows = results->rows.count, nr_counters = counting->counters.count;
	/* As in perf, a core's or socket's lines stay together; otherwise an event's do. */
	bool by_place = counting__sums_cpus(counting);
	bool has_all_threads =
		counting->aggregation == BY_THREAD && counting->run->target.options->system_wide;

	for (size_t i = 0; i < nr_rows * nr_counters; i++) {
		size_t row = by_place ? i / nr_counters : i % nr_rows;
		size_t counter = by_place ? i % nr_counters : i / nr_rows;
		struct stat_line line = line_for(counting, &results->rows.data[row].value, counter,
						 results->elapsed_ns.mean);

		if (line.value == 0 && (has_all_threads || (hides_zeroes && !line.absence)))
			continue;
		line.place = name_place(counting, &results->rows.data[row].key);
		vector__push(lines, line);
	}
}

void stat_lines__exit(struct stat_lines *lines)
{
	vector__for_each(line, lines)
		free(line->place);
	vector__free(lines);
}
