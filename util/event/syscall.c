#include "util/event/syscall.h"

#include "util/data/event-names.h"
#include "util/data/header.h"
#include "util/event/pmu.h"

#include <sys/syscall.h>

/*
 * What Arm's and Apple's drivers call the generic events in sysfs. The first that exists is used.
 */
static const struct {
	const char *generic, *alias;
} aliases[] = {
	{ .generic = "cycles", .alias = "cpu_cycles" },
	{ .generic = "cycles", .alias = "cycles" },
	{ .generic = "instructions", .alias = "inst_retired" },
	{ .generic = "instructions", .alias = "instructions" },
	{ .generic = "cache-references", .alias = "l1d_cache" },
	{ .generic = "cache-misses", .alias = "l1d_cache_refill" },
	{ .generic = "branches", .alias = "br_retired" },
	{ .generic = "branches", .alias = "pc_write_retired" },
	{ .generic = "branch-misses", .alias = "br_mis_pred" },
	{ .generic = "bus-cycles", .alias = "bus_cycles" },
	{ .generic = "stalled-cycles-frontend", .alias = "stall_frontend" },
	{ .generic = "stalled-cycles-backend", .alias = "stall_backend" },
	{ .generic = "L1-dcache-loads", .alias = "l1d_cache" },
	{ .generic = "L1-dcache-load-misses", .alias = "l1d_cache_refill" },
	{ .generic = "L1-icache-loads", .alias = "l1i_cache" },
	{ .generic = "L1-icache-load-misses", .alias = "l1i_cache_refill" },
	{ .generic = "LLC-loads", .alias = "ll_cache_rd" },
	{ .generic = "LLC-load-misses", .alias = "ll_cache_miss_rd" },
	{ .generic = "dTLB-loads", .alias = "l1d_tlb" },
	{ .generic = "dTLB-load-misses", .alias = "l1d_tlb_refill" },
	{ .generic = "iTLB-loads", .alias = "l1i_tlb" },
	{ .generic = "iTLB-load-misses", .alias = "l1i_tlb_refill" },
};

static bool names_type_of_core(const struct perf_event_attr *attr)
{
	return (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
	       attr->config >> PERF_PMU_TYPE_SHIFT;
}

static bool use_own_event(struct perf_event_attr *attr)
{
	SCOPED(pmu_list) pmus = { 0 };
	const struct pmu *pmu = pmu_list__find_type(&pmus, attr->config >> PERF_PMU_TYPE_SHIFT);
	AUTO_FREE char *name = event_names__plain(attr);

	attr->config = 0;
	array__for_each(row, aliases)
		if (pmu && text__equal(row->generic, name) && pmu__set_alias(pmu, row->alias, attr))
			return true;
	return false;
}

/*
 * Arm's drivers take the type only from Linux 6.6. Without it, an event for one CPU goes to that
 * CPU's PMU, but one that follows a task would always go to the first.
 */
static bool do_without_type(struct perf_event_attr *attr, int cpu)
{
	if (cpu < 0)
		return use_own_event(attr);
	attr->config &= PERF_HW_EVENT_MASK;
	return true;
}

int perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
		    unsigned long flags)
{
	struct perf_event_attr tried = *attr;

	tried.size = WRITTEN_ATTR_SIZE;
	for (;;) {
		int fd = (int)syscall(SYS_perf_event_open, &tried, pid, cpu, group,
				      flags | PERF_FLAG_FD_CLOEXEC);
		int errnum = errno;

		if (fd >= 0 || (errnum != ENOENT && errnum != EINVAL) ||
		    !names_type_of_core(&tried) || !do_without_type(&tried, cpu)) {
			errno = errnum;
			return fd;
		}
	}
}
