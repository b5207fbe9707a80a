/* What `stat` derives from hardware counts, which a test machine may not have. */
#include "unit.h"

#include "util/event/parse.h"
#include "util/stat/metrics.h"

/* The figure for the last of the events, which counted these values in two seconds. */
static struct metric derive(const char *events, const double *values)
{
	SCOPED(evlist) list = { 0 };
	SCOPED(counting) counting = { .events = &list };
	AUTO_VECTOR stat_row row = { 0 };

	setenv("SYSFS_PATH", ".", true);
	assert_ok(evlist__parse(&list, events));
	vector__for_each(evsel, &list) {
		vector__push(&counting.counters, { .evsel = *evsel });
		vector__push(&row, { .value.mean = *values++ });
	}
	return metric__derive(&counting, &row, row.count - 1, 2e9);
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

RUN_TESTS(TEST_IN_FOLDER(ratios_are_of_the_right_events),
	  TEST_IN_FOLDER(unlike_counts_are_not_divided))
