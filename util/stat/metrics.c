#include "util/stat/metrics.h"

struct event_code {
	u32 type, config;
};

/* clang-format off */
#define HARDWARE(name) { .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name }
#define SOFTWARE(name) { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name }
#define LOADS(cache, result) { .type = PERF_TYPE_HW_CACHE, \
	.config = PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16 }

#define PERCENTAGE(part, whole, text) \
	{ .event = HARDWARE(part), .base = HARDWARE(whole), .is_percent = true, .unit = (text) }
#define MISS_RATE(cache, text) \
	{ .event = LOADS(cache, MISS), .base = LOADS(cache, ACCESS), .is_percent = true, .unit = (text) }
/* clang-format on */

static const struct event_code cycles = HARDWARE(CPU_CYCLES), task_clock = SOFTWARE(TASK_CLOCK),
			       cpu_clock = SOFTWARE(CPU_CLOCK);

static const struct {
	struct event_code event, base;
	bool is_percent;
	const char *unit;
} ratios[] = {
	{ .event = HARDWARE(INSTRUCTIONS),
	  .base = HARDWARE(CPU_CYCLES),
	  .unit = " insn per cycle" },
	PERCENTAGE(BRANCH_MISSES, BRANCH_INSTRUCTIONS, "of all branches"),
	PERCENTAGE(CACHE_MISSES, CACHE_REFERENCES, "of all cache refs"),
	PERCENTAGE(STALLED_CYCLES_FRONTEND, CPU_CYCLES, "frontend cycles idle"),
	PERCENTAGE(STALLED_CYCLES_BACKEND, CPU_CYCLES, "backend cycles idle"),
	MISS_RATE(L1D, "of all L1-dcache accesses"),
	MISS_RATE(L1I, "of all L1-icache accesses"),
	MISS_RATE(LL, "of all LL-cache accesses"),
	MISS_RATE(DTLB, "of all dTLB cache accesses"),
	MISS_RATE(ITLB, "of all iTLB cache accesses"),
};

static bool is_event(const struct perf_event_attr *attr, struct event_code code)
{
	return attr->type == code.type && (attr->config & PERF_HW_EVENT_MASK) == code.config;
}

/* The mean of another event that counts at the same privilege levels, or 0. */
static double mean_of(const struct counting *counting, const stat_row *row,
		      const struct perf_event_attr *like, struct event_code code)
{
	vector__for_each(counter, &counting->counters) {
		const struct perf_event_attr *attr = &counter->evsel->attr;

		/* The clock events ignore exclude_kernel and exclude_user. */
		if (is_event(attr, code) &&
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
	return (struct metric){ .value = per_second, .unit = units[unit], .decimals = 3 };
}

struct metric metric__derive(const struct counting *counting, const stat_row *row, size_t counter,
			     double elapsed_ns)
{
	const struct perf_event_attr *attr = &counting->counters.data[counter].evsel->attr;
	double value = row->data[counter].value.mean;
	double cpu_ns = mean_of(counting, row, attr, task_clock);

	if (counting->counters.data[counter].evsel->timer)
		return (struct metric){ 0 };
	if (attr__is_clock(attr))
		return (struct metric){ .value = value / MAX(elapsed_ns, 1),
					.unit = "CPUs utilized",
					.decimals = 3 };
	array__for_each(ratio, ratios) {
		double base = is_event(attr, ratio->event)
				      ? mean_of(counting, row, attr, ratio->base)
				      : 0;

		if (base > 0)
			return (struct metric){
				.value = (ratio->is_percent ? 100 : 1) * value / base,
				.unit = ratio->unit,
				.decimals = 2,
				.is_percent = ratio->is_percent,
			};
	}
	if (cpu_ns <= 0)
		cpu_ns = mean_of(counting, row, attr, cpu_clock);
	if (cpu_ns <= 0)
		return (struct metric){ 0 };
	if (is_event(attr, cycles))
		return (struct metric){ .value = value / cpu_ns, .unit = "GHz", .decimals = 3 };
	return rate(value / cpu_ns * NSEC_PER_SEC);
}
