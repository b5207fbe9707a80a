#include "util/stat/metric-table.h"

#include "util/base/file.h"
#include "util/task/topology.h"

#include <math.h>

/* clang-format off */
#define PART(name_, formula_) { .name = (name_), .formula = (formula_) }
#define RATIO(name_, event_, divisor, form_, unit_) \
	{ .name = (name_), .event = (event_), .formula = event_ " / " divisor, \
	  .form = METRIC_##form_, .unit = (unit_) }
#define LEVEL_1(name_, event_, formula_) \
	{ .name = (name_), .event = (event_), .formula = (formula_), .form = METRIC_PERCENT, \
	  .unit = " " name_, .topdown_level = 1 }
#define LEVEL_2(name_, event_, formula_) \
	{ .name = (name_), .event = (event_), .formula = (formula_), .form = METRIC_PERCENT, \
	  .unit = "   " name_, .topdown_level = 2 }

const struct metric_rule metric_rules[] = {
	RATIO("CPUs_utilized", "task-clock", "#elapsed", FINE_RATIO, "CPUs utilized"),
	RATIO("CPUs_utilized", "cpu-clock", "#elapsed", FINE_RATIO, "CPUs utilized"),
	RATIO("cycles_frequency", "cycles", "time", FINE_RATIO, "GHz"),
	RATIO("insn_per_cycle", "instructions", "cycles", RATIO, " insn per cycle"),
	RATIO("branch_miss_rate", "branch-misses", "branches", PERCENT, "of all branches"),
	RATIO("cache_miss_rate", "cache-misses", "cache-references", PERCENT, "of all cache refs"),
	RATIO("frontend_cycles_idle", "stalled-cycles-frontend", "cycles", PERCENT, "frontend cycles idle"),
	RATIO("backend_cycles_idle", "stalled-cycles-backend", "cycles", PERCENT, "backend cycles idle"),
	RATIO("l1d_miss_rate", "L1-dcache-load-misses", "L1-dcache-loads", PERCENT, "of all L1-dcache accesses"),
	RATIO("l1i_miss_rate", "L1-icache-load-misses", "L1-icache-loads", PERCENT, "of all L1-icache accesses"),
	RATIO("llc_miss_rate", "LLC-load-misses", "LLC-loads", PERCENT, "of all LL-cache accesses"),
	RATIO("dtlb_miss_rate", "dTLB-load-misses", "dTLB-loads", PERCENT, "of all dTLB cache accesses"),
	RATIO("itlb_miss_rate", "iTLB-load-misses", "iTLB-loads", PERCENT, "of all iTLB cache accesses"),

	/* Intel since Ice Lake and Tremont; level 2 since Sapphire Rapids and Alder Lake. */
	PART("all_slots", "topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound"),
	LEVEL_1("tma_retiring", "topdown-retiring", "topdown-retiring / all_slots"),
	LEVEL_2("tma_heavy_operations", "topdown-heavy-ops", "topdown-heavy-ops / all_slots"),
	LEVEL_2("tma_light_operations", "topdown-heavy-ops", "tma_retiring - tma_heavy_operations"),
	LEVEL_1("tma_bad_speculation", "topdown-bad-spec", "topdown-bad-spec / all_slots"),
	LEVEL_2("tma_branch_mispredicts", "topdown-br-mispredict", "topdown-br-mispredict / all_slots"),
	LEVEL_2("tma_machine_clears", "topdown-br-mispredict", "tma_bad_speculation - tma_branch_mispredicts"),
	LEVEL_1("tma_frontend_bound", "topdown-fe-bound", "topdown-fe-bound / all_slots"),
	LEVEL_2("tma_fetch_latency", "topdown-fetch-lat", "topdown-fetch-lat / all_slots"),
	LEVEL_2("tma_fetch_bandwidth", "topdown-fetch-lat", "tma_frontend_bound - tma_fetch_latency"),
	LEVEL_1("tma_backend_bound", "topdown-be-bound", "topdown-be-bound / all_slots"),
	LEVEL_2("tma_memory_bound", "topdown-mem-bound", "topdown-mem-bound / all_slots"),
	LEVEL_2("tma_core_bound", "topdown-mem-bound", "tma_backend_bound - tma_memory_bound"),

	/* Intel before those. */
	LEVEL_1("tma_retiring", "topdown-slots-retired", "topdown-slots-retired / topdown-total-slots"),
	LEVEL_1("tma_bad_speculation", "topdown-slots-issued",
		"(topdown-slots-issued - topdown-slots-retired + topdown-recovery-bubbles) / topdown-total-slots"),
	LEVEL_1("tma_frontend_bound", "topdown-fetch-bubbles", "topdown-fetch-bubbles / topdown-total-slots"),
	LEVEL_1("tma_backend_bound", "topdown-total-slots",
		"1 - (topdown-slots-issued + topdown-recovery-bubbles + topdown-fetch-bubbles) / topdown-total-slots"),

	/* Arm since 8.4. */
	PART("issuing", "1 - (stall_slot / cpu_cycles - #overcount) / #slots"),
	LEVEL_1("tma_retiring", "op_retired", "op_retired / op_spec * issuing"),
	LEVEL_1("tma_bad_speculation", "op_spec", "(1 - op_retired / op_spec) * issuing"),
	LEVEL_1("tma_frontend_bound", "stall_slot_frontend", "(stall_slot_frontend / cpu_cycles - #overcount) / #slots"),
	LEVEL_1("tma_backend_bound", "stall_slot_backend", "stall_slot_backend / cpu_cycles / #slots"),

	PART("time", "#uncore * #elapsed"),
	PART("time", "task-clock"),
	PART("time", "cpu-clock"),
	{ .name = "per_second", .formula = "#count / time * 1e9", .form = METRIC_RATE },
	{ 0 },
};
/* clang-format on */

/* The main ID register of the revisions of Neoverse N2 that have that erratum. */
enum {
	N2_R0P0 = 0x410fd490,
	N2_R0P2 = 0x410fd492
};

static bool overcounts_stalls(const struct pmu *pmu)
{
	AUTO_FREE char *text =
		file__read_line("%s/devices/system/cpu/cpu%d/regs/identification/midr_el1",
				sysfs__path(), pmu->cpus.data[0]);
	u64 id = text ? strtoull(text, NULL, 16) : 0;

	return id >= N2_R0P0 && id <= N2_R0P2;
}

double pmu__constant(const struct pmu *pmu, const char *name)
{
	if (!pmu || !pmu->cpus.count)
		return NAN;
	if (text__equal(name, "#overcount"))
		return overcounts_stalls(pmu);

	AUTO_FREE char *slots =
		text__equal(name, "#slots") ? pmu__read(pmu, "caps", "slots", "") : NULL;

	return slots && strtod(slots, NULL) > 0 ? strtod(slots, NULL) : NAN;
}
