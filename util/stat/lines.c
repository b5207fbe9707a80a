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

static struct stat_line line_for(const struct counting *counting, const stat_row *row, size_t index)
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
	line.has_spread = !line.absence && result->value.count > 1;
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

/* Adds a counter's line, and one more for each of its metrics after the first. */
static void add_lines(struct stat_lines *lines, struct stat_line line, const metric_vector *metrics,
		      const char *place)
{
	for (size_t i = 0; i < MAX(metrics->count, 1); i++) {
		line.place = place ? xstrdup(place) : NULL;
		line.metric = i < metrics->count ? metrics->data[i] : (struct metric){ 0 };
		line.is_metric_only = i > 0;
		vector__push(lines, line);
	}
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
		const stat_row *counted = &results->rows.data[row].value;
		struct stat_line line = line_for(counting, counted, counter);

		if (line.value == 0 && (has_all_threads || (hides_zeroes && !line.absence)))
			continue;
		if (line.absence && counting->counters.data[counter].evsel->is_optional)
			continue;

		AUTO_FREE char *place = name_place(counting, &results->rows.data[row].key);
		AUTO_VECTOR metric_vector metrics = { 0 };

		if (!line.absence)
			metrics__derive(counting, counted, counter, results->elapsed_ns.mean,
					&metrics);
		add_lines(lines, line, &metrics, place);
	}
}

void stat_lines__exit(struct stat_lines *lines)
{
	vector__for_each(line, lines)
		free(line->place);
	vector__free(lines);
}
