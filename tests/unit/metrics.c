/* What `stat` derives from hardware counts, which a test machine may not have. */
#include "unit.h"

#include "util/event/parse.h"
#include "util/stat/formula.h"
#include "util/stat/metric-table.h"
#include "util/stat/metrics.h"

/* The figure for the last of the events, which counted these values in two seconds. */
static struct metric derive(const char *events, const double *values)
{
	SCOPED(evlist) list = { 0 };
	SCOPED(counting) counting = { .events = &list };
	AUTO_VECTOR stat_row row = { 0 };
	AUTO_VECTOR metric_vector metrics = { 0 };

	setenv("SYSFS_PATH", ".", true);
	assert_ok(evlist__parse(&list, events));
	counting__list_counters(&counting);
	while (row.count < counting.counters.count)
		vector__push(&row, { .value.mean = *values++, .running_ns = 1 });
	metrics__derive(&counting, &row, row.count - 1, 2e9, &metrics);
	return metrics.count ? metrics.data[0] : (struct metric){ 0 };
}

static void expect(struct metric metric, double value, const char *unit)
{
	assert_non_null(metric.unit);
	assert_string_equal(metric.unit, unit);
	assert_float_equal(metric.value, value, 1e-6);
}

static void ratios_are_of_the_right_events(void **state)
{
	expect(derive("task-clock", (double[]){ 1e9 }), 0.5, "CPUs utilized");
	expect(derive("task-clock,cycles", (double[]){ 1e9, 3e9 }), 3, "GHz");
	expect(derive("cpu-clock,faults", (double[]){ 1e9, 2500 }), 2.5, "K/sec");
	expect(derive("cycles,instructions", (double[]){ 200, 500 }), 2.5, " insn per cycle");
	expect(derive("LLC-loads,dTLB-loads,LLC-load-misses", (double[]){ 200, 999, 50 }), 25,
	       "of all LL-cache accesses");
}

static void unlike_counts_are_not_divided(void **state)
{
	assert_null(derive("cycles:k,instructions:u", (double[]){ 200, 500 }).unit);
	assert_null(derive("branches,branch-misses", (double[]){ 0, 5 }).unit);
}

static void a_divisor_is_taken_from_the_same_group(void **state)
{
	expect(derive("cycles,{cycles,instructions}", (double[]){ 999, 200, 500 }), 2.5,
	       " insn per cycle");
}

static double length_of_name(void *context, const char *name)
{
	return text__equal(name, "unknown") ? NAN : (double)strlen(name);
}

static void formulas_follow_the_rules_of_arithmetic(void **state)
{
	static const char *const valueless[] = { "1 / 0", "1 + unknown", "(1", "1)", "1 +", "" };

	assert_float_equal(formula__evaluate("1 + a-b * 2 - 12 / 3 / 2", length_of_name, NULL), 5,
			   0);
	assert_float_equal(formula__evaluate("(1 - (2 - ab)) * 1e3", length_of_name, NULL), 1000,
			   0);
	array__for_each(formula, valueless)
		assert_true(isnan(formula__evaluate(*formula, length_of_name, NULL)));
	for (const struct metric_rule *rule = metric_rules; rule->name; rule++)
		assert_false(isnan(formula__evaluate(rule->formula, length_of_name, NULL)));
}

RUN_TESTS(TEST_IN_FOLDER(ratios_are_of_the_right_events),
	  TEST_IN_FOLDER(unlike_counts_are_not_divided),
	  TEST_IN_FOLDER(a_divisor_is_taken_from_the_same_group),
	  TEST(formulas_follow_the_rules_of_arithmetic))
