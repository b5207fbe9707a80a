#include "util/calls/call-table.h"

#include <bpf/bpf.h>

void call_row__merge(struct call_row *row, const struct call_row *other)
{
	row->calls += other->calls;
	row->total_ns += other->total_ns;
	row->errors += other->errors;
	histogram__merge(&row->durations, &other->durations);
	vector__for_each(error, &other->by_errno)
		*map__at(&row->by_errno, error->key) += error->value;
}

static void add_quantile(const struct call_row *row, struct json *json, const char *key,
			 double share)
{
	if (row->durations.count)
		json__int(json, key, (s64)histogram__quantile(&row->durations, share));
	else
		json__null(json, key);
}

void call_row__add_json(const struct call_row *row, struct json *json)
{
	json__int(json, "calls", (s64)row->calls);
	json__int(json, "total_ns", (s64)row->total_ns);
	add_quantile(row, json, "p50_ns", 0.5);
	add_quantile(row, json, "p99_ns", 0.99);
	add_quantile(row, json, "max_ns", 1);
}

void call_row__exit(struct call_row *row)
{
	histogram__exit(&row->durations);
	map__free(&row->by_errno);
}

static struct call_row *count_calls(struct call_table *table, struct call_key key, u64 count)
{
	u32 errnum = key.errnum;

	key.errnum = 0;

	struct call_row *row = map__at(&table->rows, key);

	row->calls += count;
	if (errnum) {
		row->errors += count;
		*map__at(&row->by_errno, errnum) += count;
	}
	return row;
}

void call_table__add(struct call_table *table, struct call_key key, const struct call_time *time)
{
	struct call_row *row = count_calls(table, key, 1);

	row->total_ns += time->new_ns;
	histogram__add(&row->durations, time->ns);
}

void call_table__add_untimed(struct call_table *table, struct call_key key, u64 count)
{
	count_calls(table, key, count);
}

void call_table__add_sums(struct call_table *table, const struct call_sums_key *key,
			  const struct call_sums *sums)
{
	struct call_row *row = count_calls(table, key->calls, 0);
	u64 count = 0;

	for (u32 i = 0; i < OCTAVE_BUCKETS; i++) {
		if (sums->counts[i])
			histogram__add_many(&row->durations,
					    bucket__lowest(key->range * OCTAVE_BUCKETS + i),
					    sums->counts[i]);
		count += sums->counts[i];
	}
	count_calls(table, key->calls, count);
	row->total_ns += sums->total_ns;
	row->durations.largest = MAX(row->durations.largest, sums->longest_ns);
}

void call_table__add_map(struct call_table *table, int map)
{
	struct call_sums_key key;
	struct call_sums sums;

	for (const void *last = NULL; bpf_map_get_next_key(map, last, &key) == 0; last = &key)
		if (bpf_map_lookup_elem(map, &key, &sums) == 0)
			call_table__add_sums(table, &key, &sums);
}

void call_table__exit(struct call_table *table)
{
	vector__for_each(row, &table->rows)
		call_row__exit(&row->value);
	map__free(&table->rows);
}
