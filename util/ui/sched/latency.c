/* How long tasks were ready before they got a CPU, and who had it meanwhile. */
#include "util/ui/sched/views.h"

#include "util/base/choice.h"
#include "util/base/json.h"

enum {
	MOST_EXPLAINED = 5,
	RULE_WIDTH = 173,
	MOMENT_WIDTH = 17,
	LONGEST_BAR = 40,
	NR_RANGES = 64
};

struct row {
	struct task_totals totals;
	size_t nr_tasks;
};

struct latency {
	struct interner names;
	VECTOR(struct row) rows;
	u32_vector order;	 /* of sort keys */
	u64 by_range[NR_RANGES]; /* delays, by the number of bits in their microseconds */
};

static void latency__exit(struct latency *latency)
{
	vector__for_each(row, &latency->rows)
		histogram__exit(&row->totals.delays);
	vector__free(&latency->rows);
	vector__free(&latency->order);
	interner__exit(&latency->names);
}

#define KEY_NAMES "total avg max switch runtime median p99 pid"

enum {
	BY_TOTAL,
	BY_AVERAGE,
	BY_LONGEST,
	BY_SWITCHES,
	BY_RUNTIME,
	BY_MEDIAN,
	BY_P99,
	BY_PID
};

static u64 figure(const struct task_totals *totals, u32 key)
{
	switch (key) {
	case BY_TOTAL:
		return totals->delay_ns;
	case BY_AVERAGE:
		return totals->delay_ns / MAX(totals->delays.count, 1);
	case BY_LONGEST:
		return totals->worst.ns;
	case BY_SWITCHES:
		return totals->delays.count;
	case BY_RUNTIME:
		return totals->run_ns;
	case BY_PID:
		return (u64)totals->task->tid;
	default:
		return histogram__quantile(&totals->delays, key == BY_MEDIAN ? 0.5 : 0.99);
	}
}

static struct error *parse_order(const char *text, u32_vector *order)
{
	SCOPED(strlist) asked = { 0 };

	strlist__split(&asked, text ?: "avg,max,switch,runtime", ", ");
	vector__for_each(name, &asked) {
		size_t key;

		TRY(choice__find("sort key", KEY_NAMES, *name, &key));
		vector__push(order, (u32)key);
	}
	return NULL;
}

static int compare_rows(const void *first, const void *second, void *order)
{
	const struct row *a = first, *b = second;

	vector__for_each(key, (const u32_vector *)order) {
		u64 of_a = figure(&a->totals, *key), of_b = figure(&b->totals, *key);

		if (of_a != of_b)
			return COMPARE(of_b, of_a);
	}
	return COMPARE(a->totals.task->index, b->totals.task->index);
}

/* As in perf, tasks of one name share a row unless asked otherwise. */
static void make_rows(struct latency *latency, const struct sched_walk *walk)
{
	vector__for_each(own, &walk->totals.by_task) {
		if (!own->task || task__is_idle(own->task))
			continue;

		size_t index = walk->options->by_thread
				       ? latency->rows.count
				       : interner__add_str(&latency->names, own->task->comm.data);

		vector__resize(&latency->rows, MAX(latency->rows.count, index + 1));
		task_totals__merge(&latency->rows.data[index].totals, own);
		latency->rows.data[index].nr_tasks++;
	}
	vector__sort(&latency->rows, compare_rows, &latency->order);
}

static void add_cell(struct strbuf *out, u64 ns, bool is_known)
{
	sched__format_ms(out, is_known ? ns : UNKNOWN_DURATION, 11);
	strbuf__puts(out, " ms |");
}

static void add_moment(struct strbuf *out, u64 ns, bool is_known)
{
	if (is_known)
		strbuf__seconds(out, ns, MOMENT_WIDTH);
	else
		text__append_padded(out, "?", MOMENT_WIDTH, ALIGN_RIGHT);
	strbuf__puts(out, " s |");
}

static void print_row(const struct row *row, struct strbuf *out)
{
	const struct task_totals *totals = &row->totals;
	AUTO_FREE char *name =
		row->nr_tasks > 1 ? format_new("%s:(%zu)", totals->task->comm.data, row->nr_tasks)
				  : format_new("%s:%d", totals->task->comm.data, totals->task->tid);
	bool has_delays = totals->delays.count;

	strbuf__puts(out, "  ");
	text__append_padded(out, name, 24, ALIGN_LEFT);
	strbuf__putc(out, '|');
	add_cell(out, totals->run_ns, true);
	strbuf__printf(out, "%9" PRIu64 " |", totals->delays.count);
	add_cell(out, figure(totals, BY_AVERAGE), has_delays);
	add_cell(out, totals->worst.ns, has_delays);
	add_moment(out, totals->worst.end_ns - totals->worst.ns, has_delays);
	add_moment(out, totals->worst.end_ns, has_delays);
	add_cell(out, figure(totals, BY_MEDIAN), has_delays);
	add_cell(out, figure(totals, BY_P99), has_delays);
	add_cell(out, totals->delay_ns, has_delays);
	strbuf__putc(out, '\n');
}

static void add_rule(struct strbuf *out)
{
	strbuf__putc(out, ' ');
	strbuf__fill(out, '-', RULE_WIDTH);
	strbuf__putc(out, '\n');
}

static void print_rows(const struct latency *latency, struct strbuf *out)
{
	vector__for_each(row, &latency->rows)
		print_row(row, out);
}

static void print_table(const struct latency *latency, struct strbuf *out)
{
	u64 run_ns = 0, count = 0;

	add_rule(out);
	strbuf__printf(out, "  %-24s|%14s |%9s |%14s |%14s |%19s |%19s |%14s |%14s |%14s |\n",
		       "Task", "Runtime", "Count", "Avg delay", "Max delay", "Max delay start",
		       "Max delay end", "Median delay", "p99 delay", "Total delay");
	add_rule(out);
	print_rows(latency, out);
	vector__for_each(row, &latency->rows) {
		run_ns += row->totals.run_ns;
		count += row->totals.delays.count;
	}
	add_rule(out);
	strbuf__printf(out, "  %-24s|", "TOTAL:");
	add_cell(out, run_ns, true);
	strbuf__printf(out, "%9" PRIu64 " |\n", count);
}

static void print_holders(const struct worst_delay *delay, struct strbuf *out)
{
	u64 others_ns = delay->ns;

	for (size_t i = 0; i < MOST_HOLDERS && delay->holders[i].task; i++) {
		strbuf__printf(out, "%s %s %.0f%%", i ? "," : "",
			       delay->holders[i].task->label.data,
			       percent(delay->holders[i].ns, delay->ns));
		others_ns -= MIN(delay->holders[i].ns, others_ns);
	}
	if (!delay->holders[0].task)
		strbuf__puts(out, " tasks outside the recording");
	else if (percent(others_ns, delay->ns) >= 1)
		strbuf__printf(out, ", others %.0f%%", percent(others_ns, delay->ns));
	strbuf__putc(out, '\n');
}

static void explain_worst(const struct sched_totals *totals, struct strbuf *out)
{
	AUTO_VECTOR VECTOR(struct {
		u64 rank;
		const struct task_totals *own;
	}) worst = { 0 };

	vector__for_each(own, &totals->by_task)
		if (own->worst.ns)
			vector__push(&worst, { .rank = ~own->worst.ns, .own = own });
	vector__sort_by(&worst, rank);
	strbuf__puts(out, worst.count ? "\n Worst delays, and what held the CPU meanwhile:\n" : "");
	for (size_t i = 0; i < MIN(worst.count, MOST_EXPLAINED); i++) {
		const struct worst_delay *delay = &worst.data[i].own->worst;

		sched__format_ms(out, delay->ns, 12);
		strbuf__printf(out, " ms  %s on CPU %d:", worst.data[i].own->task->label.data,
			       delay->cpu);
		print_holders(delay, out);
	}
}

static void count_in_range(struct latency *latency, u64 delay_ns)
{
	u64 us = delay_ns / NSEC_PER_USEC;

	if (duration__is_known(delay_ns))
		latency->by_range[us ? 64 - __builtin_clzll(us) : 0]++;
}

static void print_histogram(const struct latency *latency, struct strbuf *out)
{
	size_t first = NR_RANGES, end = 0;
	u64 total = 0;

	for (size_t range = 0; range < NR_RANGES; range++) {
		total += latency->by_range[range];
		first = latency->by_range[range] ? MIN(first, range) : first;
		end = latency->by_range[range] ? range + 1 : end;
	}
	strbuf__printf(out, "\n %21s  %10s  %6s\n", "Delay (usec)", "Count", "Share");
	for (size_t range = first; range < end; range++) {
		u64 count = latency->by_range[range];

		strbuf__printf(out, " %9" PRIu64 " - %9" PRIu64 "  %10" PRIu64 "  %5.1f%%%s",
			       (u64)BIT(range) / 2, (u64)BIT(range), count, percent(count, total),
			       count ? "  " : "");
		strbuf__fill(out, '#', count ? howmany(count * LONGEST_BAR, total) : 0);
		strbuf__putc(out, '\n');
	}
}

static void add_json_delay(struct json *json, const char *key, const struct task_totals *totals,
			   u32 kind)
{
	if (totals->delays.count)
		json__int(json, key, (s64)figure(totals, kind));
	else
		json__null(json, key);
}

static void print_json(const struct row *row, struct strbuf *out)
{
	const struct task_totals *totals = &row->totals;
	struct json json = json__begin_line(out);

	json__text(&json, "comm", totals->task->comm.data);
	json__id(&json, "tid", row->nr_tasks > 1 ? NO_TASK : totals->task->tid);
	json__int(&json, "tasks", (s64)row->nr_tasks);
	json__int(&json, "run_ns", (s64)totals->run_ns);
	json__int(&json, "delays", (s64)totals->delays.count);
	add_json_delay(&json, "total_delay_ns", totals, BY_TOTAL);
	add_json_delay(&json, "avg_delay_ns", totals, BY_AVERAGE);
	add_json_delay(&json, "median_delay_ns", totals, BY_MEDIAN);
	add_json_delay(&json, "p99_delay_ns", totals, BY_P99);
	add_json_delay(&json, "max_delay_ns", totals, BY_LONGEST);
	json__int(&json, "max_delay_end_ns", (s64)totals->worst.end_ns);
	json__begin_array(&json, "held_by");
	for (const struct holder *holder = totals->worst.holders;
	     holder < totals->worst.holders + MOST_HOLDERS && holder->task; holder++) {
		json__begin_object(&json, NULL);
		json__text(&json, "comm", holder->task->comm.data);
		json__int(&json, "tid", holder->task->tid);
		json__int(&json, "ns", (s64)holder->ns);
		json__end_object(&json);
	}
	json__end_array(&json);
	json__end_line(&json);
}

struct error *sched__latency(struct sched_walk *walk)
{
	SCOPED(latency) latency = { 0 };
	struct step step;

	if (walk->options->histogram && walk->options->json)
		return error__usage(
			"-H does not go with --json; `prof sched timehist -j` has each delay");
	TRY(parse_order(walk->options->sort, &latency.order));
	walk->explains_delays = true;
	while (sched_walk__next(walk, &step)) {
		if (sched_walk__wants(walk, step.ended.task))
			sched_totals__count_run(&walk->totals, &step.ended);
		if (!sched_walk__wants(walk, step.arrived) || task__is_idle(step.arrived))
			continue;
		sched_totals__count_arrival(&walk->totals, &step);
		count_in_range(&latency, step.arrival_delay_ns);
	}
	make_rows(&latency, walk);
	if (walk->options->json) {
		vector__for_each(row, &latency.rows)
			print_json(row, &walk->out);
	} else if (walk->options->no_headings) {
		print_rows(&latency, &walk->out);
	} else {
		print_table(&latency, &walk->out);
		explain_worst(&walk->totals, &walk->out);
	}
	if (walk->options->histogram)
		print_histogram(&latency, &walk->out);
	return NULL;
}
