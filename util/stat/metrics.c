#include "util/stat/metrics.h"

#include "util/stat/formula.h"
#include "util/stat/metric-table.h"

struct derivation {
	const struct counting *counting;
	const stat_row *row;
	const struct counter *counter; /* that the metric is shown beside */
	double elapsed_ns;
};

static double value_of(const struct derivation *derivation, const struct counter *counter)
{
	const struct stat_result *result =
		&derivation->row->data[vector__index(&derivation->counting->counters, counter)];

	return result->running_ns ? result->value.mean * counter->evsel->scale : NAN;
}

/* How well another counter goes with one: 0 if not at all, and more if it ran at the same times. */
static int affinity(const struct counter *own, const struct counter *other)
{
	const struct evsel *a = own->evsel, *b = other->evsel;

	/* The clocks take no notice of privilege levels. */
	if (!attr__is_clock(&b->attr) &&
	    (!attr__has_same_levels(&a->attr, &b->attr) || own->only_core != other->only_core))
		return 0;
	return 1 + ((a->leader ?: a) == (b->leader ?: b)) + (own == other);
}

static double event_value(const struct derivation *derivation, const char *event)
{
	double value = NAN;
	int best = 0;

	vector__for_each(other, &derivation->counting->counters) {
		if (text__equal(other->event, event) &&
		    affinity(derivation->counter, other) > best) {
			best = affinity(derivation->counter, other);
			value = value_of(derivation, other);
		}
	}
	return value;
}

static double look_up(void *context, const char *name)
{
	const struct derivation *derivation = context;
	const struct evsel *evsel = derivation->counter->evsel;

	if (text__equal(name, "#count"))
		return value_of(derivation, derivation->counter);
	if (text__equal(name, "#elapsed"))
		return derivation->elapsed_ns;
	if (text__equal(name, "#uncore"))
		return evsel__is_uncore(evsel) ? 1 : NAN;
	if (*name == '#')
		return pmu__constant(evsel->pmu, name);

	double value = event_value(derivation, name);

	for (const struct metric_rule *rule = metric_rules; rule->name && isnan(value); rule++)
		if (text__equal(rule->name, name))
			value = formula__evaluate(rule->formula, look_up, context);
	return value;
}

static struct metric rate(double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;

	for (; per_second >= 1000 && unit + 1 < COUNT_OF(units); unit++)
		per_second /= 1000;
	return (struct metric){ .value = per_second, .unit = units[unit], .decimals = 3 };
}

static struct metric in_form(const struct metric_rule *rule, double value)
{
	if (rule->form == METRIC_RATE)
		return rate(value);
	/* A difference of two estimates can come out a little below 0. */
	return (struct metric){ .value = MAX(value, 0) * (rule->form == METRIC_PERCENT ? 100 : 1),
				.unit = rule->unit,
				.decimals = rule->form == METRIC_FINE_RATIO ? 3 : 2,
				.is_percent = rule->form == METRIC_PERCENT };
}

void metrics__derive(const struct counting *counting, const stat_row *row, size_t counter,
		     double elapsed_ns, metric_vector *metrics)
{
	struct derivation derivation = { .counting = counting,
					 .row = row,
					 .counter = &counting->counters.data[counter],
					 .elapsed_ns = elapsed_ns };
	size_t nr_before = metrics->count;

	for (const struct metric_rule *rule = metric_rules; rule->name; rule++) {
		bool applies =
			rule->form == METRIC_RATE
				? metrics->count == nr_before && !derivation.counter->evsel->timer
				: rule->event &&
					  text__equal(rule->event, derivation.counter->event);
		double value =
			applies ? formula__evaluate(rule->formula, look_up, &derivation) : NAN;

		if (!isnan(value))
			vector__push(metrics, in_form(rule, value));
	}
}
