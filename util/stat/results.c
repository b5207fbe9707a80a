#include "util/stat/results.h"

static struct count timer_count(enum timer timer, const struct run_times *times)
{
	bool is_known = timer == TIMER_ELAPSED || times->has_usage;

	return (struct count){ .value = timer == TIMER_ELAPSED ? times->elapsed_ns
					: timer == TIMER_USER  ? times->user_ns
							       : times->system_ns,
			       .enabled_ns = times->elapsed_ns,
			       .running_ns = is_known ? times->elapsed_ns : 0,
			       .nr_counters = 1 };
}

void stat_results__add(struct stat_results *results, const struct counting *counting,
		       struct counts *counts, struct run_times times)
{
	counts__sort(counts);
	series__add(&results->elapsed_ns, (double)times.elapsed_ns);
	vector__push(&results->runs, times);
	vector__for_each(counted, &counts->rows) {
		stat_row *row = map__at(&results->rows, counted->key);

		vector__resize(row, counting->counters.count);
		vector__for_each(result, row) {
			size_t index = vector__index(row, result);
			enum timer timer = counting->counters.data[index].evsel->timer;
			struct count count = timer ? timer_count(timer, &times)
						   : count_row__get(&counted->value, index);

			series__add(&result->value, (double)count.value);
			result->enabled_ns += count.enabled_ns;
			result->running_ns += count.running_ns;
			result->nr_counters = count.nr_counters;
		}
	}
}

void stat_results__exit(struct stat_results *results)
{
	vector__for_each(row, &results->rows)
		vector__free(&row->value);
	map__free(&results->rows);
	vector__free(&results->runs);
}
