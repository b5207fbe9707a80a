#include "util/ui/stat.h"

#include "util/base/json.h"
#include "util/stat/lines.h"

#include <langinfo.h>
#include <locale.h>

enum {
	VALUE_WIDTH = 18,
	THREAD_WIDTH = 24,
	CPUS_WIDTH = 10,
	NR_COUNTERS_WIDTH = 5,
	UNIT_WIDTH = 4,
	NAME_WIDTH = 32,
	METRIC_WIDTH = 38,
	NR_COUNT_FIELDS = 5 /* in CSV, without the spread */
};

struct printer {
	const struct stat_format *format;
	const struct counting *counting;
	const struct stat_results *results;
	double interval_end; /* in seconds; 0 for totals */
	bool groups_digits;
	size_t unit_width, name_width;
	struct strbuf text;
};

static void add_place(struct printer *printer, const char *place, const char *nr_counters)
{
	const struct counting *counting = printer->counting;

	if (counting->aggregation == BY_THREAD)
		text__append_padded(&printer->text, place, THREAD_WIDTH, ALIGN_RIGHT);
	else if (counting__sums_cpus(counting))
		strbuf__printf(&printer->text, "%-*s %*s", CPUS_WIDTH + 2, place, NR_COUNTERS_WIDTH,
			       nr_counters);
	else if (counting->aggregation == BY_CPUS)
		text__append_padded(&printer->text, place, CPUS_WIDTH, ALIGN_LEFT);
}

static void add_value(struct printer *printer, const struct stat_line *line, size_t width)
{
	SCOPED(strbuf) value = { 0 };
	u64 hundredths = (u64)llround(MIN(line->value, 1e15) * 100);

	if (line->absence)
		strbuf__puts(&value, line->absence);
	else if (!printer->groups_digits)
		strbuf__printf(&value, "%.*f", line->is_fractional ? 2 : 0, line->value);
	else
		text__append_grouped(&value, line->is_fractional ? hundredths / 100
								 : (u64)round(line->value));
	if (!line->absence && printer->groups_digits && line->is_fractional)
		strbuf__printf(&value, ".%02u", (unsigned int)(hundredths % 100));
	text__append_padded(&printer->text, strbuf__str(&value), width, ALIGN_RIGHT);
}

static void print_row(struct printer *printer, const struct stat_line *line)
{
	struct strbuf *out = &printer->text;
	const struct metric *metric = &line->metric;
	AUTO_FREE char *nr_counters = format_new("%u", line->nr_counters);

	if (printer->interval_end > 0)
		strbuf__printf(out, "%16.9f ", printer->interval_end);
	add_place(printer, line->place ?: "", nr_counters);

	size_t count_start = out->count;

	add_value(printer, line, VALUE_WIDTH);
	strbuf__printf(out, " %-*s %-*s ", (int)printer->unit_width, line->unit,
		       (int)printer->name_width, line->name);
	if (line->is_metric_only)
		memset(out->data + count_start, ' ', out->count - count_start);

	size_t metric_end = out->count + METRIC_WIDTH;

	if (metric->unit)
		strbuf__printf(out, "# %*.*f%s %s", metric->is_percent ? 7 : 5 + metric->decimals,
			       metric->decimals, metric->value, metric->is_percent ? "%" : "",
			       metric->unit);
	strbuf__fill(out, ' ', metric_end - MIN(out->count, metric_end));
	if (line->has_spread && !line->is_metric_only)
		strbuf__printf(out, "  ( +-%6.2f%% )", line->spread_percent);
	if (!line->absence && line->running_percent < 99.995)
		strbuf__printf(out, "  (%.2f%%)", line->running_percent);
	while (*vector__last(out) == ' ')
		out->count--;
	strbuf__putc(out, '\n');
}

/* A name must stay one field, and must not become a spreadsheet's formula. */
static void add_field(struct strbuf *out, const char *text, const char *separator)
{
	bool needs_quotes = strstr(text, separator) || strchr(text, '"');

	strbuf__puts(out, needs_quotes ? "\"" : "");
	strbuf__puts(out, *text && strchr("=+-@", *text) ? "'" : "");
	for (; *text; text++)
		strbuf__fill(out, *text, *text == '"' ? 2 : 1);
	strbuf__printf(out, "%s%s", needs_quotes ? "\"" : "", separator);
}

/* For CSV and JSON, without the spaces that line a unit up in the table. */
static const char *bare_unit(const struct metric *metric)
{
	return metric->unit + strspn(metric->unit, " ");
}

static void add_count_fields(struct printer *printer, const struct stat_line *line)
{
	const char *separator = printer->format->separator;
	struct strbuf *out = &printer->text;

	add_value(printer, line, 0);
	strbuf__printf(out, "%s%s%s", separator, line->unit, separator);
	add_field(out, line->name, separator);
	if (printer->results->elapsed_ns.count > 1)
		strbuf__printf(out, "%.2f%%%s", line->spread_percent, separator);
	strbuf__printf(out, "%" PRIu64 "%s%.2f%s", line->running_ns, separator,
		       line->running_percent, separator);
}

static void print_csv(struct printer *printer, const struct stat_line *line)
{
	const char *separator = printer->format->separator;
	struct strbuf *out = &printer->text;

	if (printer->interval_end > 0)
		strbuf__printf(out, "%16.9f%s", printer->interval_end, separator);
	else if (printer->format->follows_intervals)
		add_field(out, "summary", separator);
	if (line->place)
		add_field(out, line->place, separator);
	if (counting__sums_cpus(printer->counting))
		strbuf__printf(out, "%u%s", line->nr_counters, separator);
	if (!line->is_metric_only)
		add_count_fields(printer, line);
	for (int i = 0;
	     line->is_metric_only && i < NR_COUNT_FIELDS + (printer->results->elapsed_ns.count > 1);
	     i++)
		strbuf__puts(out, separator);
	if (line->metric.unit)
		strbuf__printf(out, "%.*f", line->metric.decimals, line->metric.value);
	strbuf__printf(out, "%s%s\n", separator, line->metric.unit ? bare_unit(&line->metric) : "");
}

static void add_count_members(const struct printer *printer, const struct stat_line *line,
			      struct json *json)
{
	if (line->is_fractional && !line->absence)
		json__real(json, "counter-value", line->value);
	else
		json__int_or_null(json, "counter-value", llround(line->value), !line->absence);
	json__text(json, "unit", line->unit);
	json__text(json, "event", line->name);
	if (printer->results->elapsed_ns.count > 1)
		json__real(json, "variance", line->has_spread ? line->spread_percent : NAN);
	json__int(json, "event-runtime", (s64)line->running_ns);
	json__real(json, "pcnt-running", line->absence ? NAN : line->running_percent);
}

static void print_json(struct printer *printer, const struct stat_line *line)
{
	const struct counting *counting = printer->counting;
	const struct metric *metric = &line->metric;
	struct json json = json__begin_line(&printer->text);

	if (printer->interval_end > 0)
		json__real(&json, "interval", printer->interval_end);
	if (line->place && counting->aggregation == BY_THREAD)
		json__text(&json, "thread", line->place);
	else if (line->place)
		json__text(&json, cpu_level__name(counting->level),
			   text__after(line->place, "CPU") ?: line->place);
	if (counting__sums_cpus(counting))
		json__int(&json, "counters", line->nr_counters);
	if (!line->is_metric_only)
		add_count_members(printer, line, &json);
	json__real(&json, "metric-value", metric->unit ? metric->value : NAN);
	json__text(&json, "metric-unit", metric->unit ? bare_unit(metric) : NULL);
	json__end_line(&json);
}

static void print_lines(struct printer *printer)
{
	const struct stat_format *format = printer->format;
	SCOPED(stat_lines) lines = { 0 };

	stat_lines__list(&lines, printer->counting, printer->results, format->hides_zeroes);
	printer->unit_width = UNIT_WIDTH;
	printer->name_width = NAME_WIDTH;
	vector__for_each(line, &lines) {
		printer->unit_width = MAX(printer->unit_width, strlen(line->unit));
		printer->name_width =
			MAX(printer->name_width, MIN(strlen(line->name), 2 * NAME_WIDTH));
	}
	vector__for_each(line, &lines) {
		if (format->json)
			print_json(printer, line);
		else if (format->separator)
			print_csv(printer, line);
		else
			print_row(printer, line);
	}
}

static bool is_table(const struct stat_format *format)
{
	return !format->json && !format->separator;
}

/* As in perf, digits are grouped only where the user's locale groups them. */
static struct printer start_printer(const struct stat_format *format,
				    const struct counting *counting,
				    const struct stat_results *results)
{
	locale_t numbers = is_table(format) && !format->never_groups_digits
				   ? newlocale(LC_NUMERIC_MASK, "", NULL)
				   : NULL;
	struct printer printer = { .format = format,
				   .counting = counting,
				   .results = results,
				   .groups_digits = numbers && *nl_langinfo_l(THOUSEP, numbers) };

	if (numbers)
		freelocale(numbers);
	return printer;
}

static void finish_printer(struct printer *printer)
{
	strbuf__flush(&printer->text, printer->format->out);
	fflush(printer->format->out);
	strbuf__exit(&printer->text);
}

void stat__print_interval(const struct stat_format *format, const struct counting *counting,
			  const struct stat_results *results, u64 end_ns, bool is_first)
{
	struct printer printer = start_printer(format, counting, results);

	printer.interval_end = (double)end_ns / NSEC_PER_SEC;
	if (is_first && is_table(format)) {
		strbuf__printf(&printer.text, "# %14s ", "time");
		add_place(&printer,
			  counting->aggregation == BY_THREAD ? "comm-pid"
			  : counting__sums_cpus(counting)    ? cpu_level__name(counting->level)
							     : "CPU",
			  "cpus");
		strbuf__printf(&printer.text, "%*s unit events\n", VALUE_WIDTH, "counts");
	}
	print_lines(&printer);
	finish_printer(&printer);
}

static void add_ids(struct strbuf *out, const char *label, const int_vector *ids)
{
	vector__for_each(id, ids)
		strbuf__printf(out, "%s%d%s", id == ids->data ? label : ",", *id,
			       id == vector__last(ids) ? "'" : "");
}

static void add_heading(struct printer *printer)
{
	const struct target *target = &printer->counting->run->target;
	struct strbuf *out = &printer->text;

	strbuf__puts(out, "\n Performance counter stats for ");
	if (target->is_command) {
		for (char *const *word = target->options->command; *word; word++) {
			strbuf__puts(out, word == target->options->command ? "'" : " ");
			text__append_printable(out, *word);
		}
		strbuf__putc(out, '\'');
	} else if (target->options->tids.count) {
		add_ids(out, "thread id '", &target->options->tids);
	} else if (target->options->pids.count || target->options->user) {
		add_ids(out, "process id '", &target->pids);
	} else if (target->options->cpus.count) {
		add_ids(out, "'CPU(s) ", &target->options->cpus);
	} else {
		strbuf__puts(out, "'system wide'");
	}
	if (printer->results->elapsed_ns.count > 1)
		strbuf__printf(out, " (%" PRIu64 " runs)", printer->results->elapsed_ns.count);
	strbuf__puts(out, ":\n\n");
}

static bool happens_only_in_kernel(const struct perf_event_attr *attr)
{
	return attr__is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       attr__is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS);
}

static void add_runs(const struct stat_results *results, struct strbuf *out)
{
	strbuf__puts(out, "\n          # Each run, and how far it is from the mean:\n");
	vector__for_each(run, &results->runs)
		strbuf__printf(out, "%18.6f (%+.6f)\n", (double)run->elapsed_ns / NSEC_PER_SEC,
			       ((double)run->elapsed_ns - results->elapsed_ns.mean) / NSEC_PER_SEC);
}

static bool is_in_starved_group(const struct printer *printer, const struct counter *counter)
{
	size_t index = vector__index(&printer->counting->counters, counter);
	u64 enabled_ns = 0, running_ns = 0;

	vector__for_each(row, &printer->results->rows) {
		enabled_ns += row->value.data[index].enabled_ns;
		running_ns += row->value.data[index].running_ns;
	}
	return counter->evsel->leader && !counter->only_core && !counter->evsel->is_optional &&
	       enabled_ns && !running_ns;
}

/* Explains counts that are not what they seem. */
static void add_notes(struct printer *printer)
{
	const struct target *target = &printer->counting->run->target;
	struct strbuf *out = &printer->text;
	SCOPED(strbuf) blind = { 0 }, uncore = { 0 };
	bool has_starved = false;

	vector__for_each(counter, &printer->counting->counters) {
		const struct evsel *evsel = counter->evsel;

		if (evsel->attr.exclude_kernel && happens_only_in_kernel(&evsel->attr))
			strbuf__join(&blind, " and ", counter->name);
		if (evsel__is_uncore(evsel) && counter->is_supported)
			strbuf__join(&uncore, ", ", counter->name);
		has_starved |= is_in_starved_group(printer, counter);
	}
	if (blind.count)
		strbuf__printf(
			out,
			"\n %s can only be 0: counting in the kernel takes root, or kernel.perf_event_paranoid 1.\n",
			strbuf__str(&blind));
	if (uncore.count && (!target->is_cpu_wide || target->cgroup >= 0))
		strbuf__printf(out, "\n Counted for the whole system: %s\n", strbuf__str(&uncore));
	if (has_starved)
		strbuf__puts(
			out,
			"\n A group never had enough free counters: make it smaller, or set kernel.nmi_watchdog=0.\n");
}

static void add_footer(struct printer *printer)
{
	const struct stat_results *results = printer->results;
	const struct target *target = &printer->counting->run->target;
	const struct series *elapsed = &results->elapsed_ns;
	struct strbuf *out = &printer->text;

	if (printer->format->lists_runs)
		add_runs(results, out);
	if (elapsed->count > 1)
		strbuf__printf(out, "\n%18.6f +- %.6f seconds time elapsed  ( +-%6.2f%% )\n",
			       elapsed->mean / NSEC_PER_SEC, series__error(elapsed) / NSEC_PER_SEC,
			       series__error_percent(elapsed));
	else
		strbuf__printf(out, "\n%18.9f seconds time elapsed\n",
			       elapsed->mean / NSEC_PER_SEC);
	if (elapsed->count == 1 && target->is_command)
		strbuf__printf(out, "\n%18.9f seconds user\n%18.9f seconds sys\n",
			       (double)results->runs.data->user_ns / NSEC_PER_SEC,
			       (double)results->runs.data->system_ns / NSEC_PER_SEC);

	add_notes(printer);
	strbuf__putc(out, '\n');
}

void stat__print_totals(const struct stat_format *format, const struct counting *counting,
			const struct stat_results *results)
{
	struct printer printer = start_printer(format, counting, results);

	if (is_table(format))
		add_heading(&printer);
	print_lines(&printer);
	if (is_table(format))
		add_footer(&printer);
	finish_printer(&printer);
}
