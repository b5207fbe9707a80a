#include "util/stat/metrics.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define LOADS(cache) PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache
#define LOAD_MISSES(cache) \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_MISS << 16

static const struct {
	u32 type, config, base_type, base_config;
	bool is_percent;
	const char *unit;
} ratios[] = {
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), false, " insn per cycle" },
	{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), true, "of all branches" },
	{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), true, "of all cache refs" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), true, "frontend cycles idle" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), true, "backend cycles idle" },
	{ LOAD_MISSES(L1D), LOADS(L1D), true, "of all L1-dcache accesses" },
	{ LOAD_MISSES(L1I), LOADS(L1I), true, "of all L1-icache accesses" },
	{ LOAD_MISSES(LL), LOADS(LL), true, "of all LL-cache accesses" },
	{ LOAD_MISSES(DTLB), LOADS(DTLB), true, "of all dTLB cache accesses" },
	{ LOAD_MISSES(ITLB), LOADS(ITLB), true, "of all iTLB cache accesses" },
};

static bool is_event(const struct perf_event_attr *attr, u32 type, u32 config)
{
	return attr->type == type && (attr->config & PERF_HW_EVENT_MASK) == config;
}

/* The mean of another event that counts at the same privilege levels, or 0. */
static double mean_of(const struct counting *counting, const stat_row *row,
		      const struct perf_event_attr *like, u32 type, u32 config)
{
	vector__for_each(counter, &counting->counters) {
		const struct perf_event_attr *attr = &counter->evsel->attr;

		/* The clocks count all levels, whatever they are asked. */
		if (is_event(attr, type, config) &&
		    (attr__is_clock(attr) || (attr->exclude_kernel == like->exclude_kernel &&
					      attr->exclude_user == like->exclude_user)))
			return row->data[vector__index(&counting->counters, counter)].value.mean;
	}
	return 0;
}

static struct metric rate(double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;

	for (; per_second >= 1000 && unit + 1 < COUNT_OF(units); unit++)
		per_second /= 1000;
	return (struct metric){ per_second, units[unit], 3, false };
}

struct metric metric__derive(const struct counting *counting, const stat_row *row, size_t counter,
			     double elapsed_ns)
{
	const struct perf_event_attr *attr = &counting->counters.data[counter].evsel->attr;
	double value = row->data[counter].value.mean;
	double cpu_ns = mean_of(counting, row, attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);

	if (counting->counters.data[counter].evsel->timer)
		return (struct metric){ 0 };
	if (attr__is_clock(attr))
		return (struct metric){ value / MAX(elapsed_ns, 1), "CPUs utilized", 3, false };
	array__for_each(ratio, ratios) {
		double base =
			is_event(attr, ratio->type, ratio->config)
				? mean_of(counting, row, attr, ratio->base_type, ratio->base_config)
				: 0;

		if (base > 0)
			return (struct metric){ (ratio->is_percent ? 100 : 1) * value / base,
						ratio->unit, 2, ratio->is_percent };
	}
	if (cpu_ns <= 0)
		cpu_ns = mean_of(counting, row, attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	if (cpu_ns <= 0)
		return (struct metric){ 0 };
	if (is_event(attr, HARDWARE(CPU_CYCLES)))
		return (struct metric){ value / cpu_ns, "GHz", 3, false };
	return rate(value / cpu_ns * NSEC_PER_SEC);
}
