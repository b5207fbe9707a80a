#include "util/data/event-names.h"

#include "util/base/strbuf.h"

#define HARDWARE(name_, alias_, event)                                          \
	{                                                                       \
		.name = (name_), .alias = (alias_), .type = PERF_TYPE_HARDWARE, \
		.config = PERF_COUNT_HW_##event                                 \
	}
#define SOFTWARE(name_, alias_, event)                                          \
	{                                                                       \
		.name = (name_), .alias = (alias_), .type = PERF_TYPE_SOFTWARE, \
		.config = PERF_COUNT_SW_##event                                 \
	}

const struct generic_event generic_events[] = {
	HARDWARE("cycles", "cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", NULL, INSTRUCTIONS),
	HARDWARE("cache-references", NULL, CACHE_REFERENCES),
	HARDWARE("cache-misses", NULL, CACHE_MISSES),
	HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", NULL, BRANCH_MISSES),
	HARDWARE("bus-cycles", NULL, BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", NULL, REF_CPU_CYCLES),
	SOFTWARE("cpu-clock", NULL, CPU_CLOCK),
	SOFTWARE("task-clock", NULL, TASK_CLOCK),
	SOFTWARE("page-faults", "faults", PAGE_FAULTS),
	SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS),
	SOFTWARE("minor-faults", NULL, PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", NULL, PAGE_FAULTS_MAJ),
	SOFTWARE("alignment-faults", NULL, ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", NULL, EMULATION_FAULTS),
	SOFTWARE("dummy", NULL, DUMMY),
	SOFTWARE("bpf-output", NULL, BPF_OUTPUT),
	SOFTWARE("cgroup-switches", NULL, CGROUP_SWITCHES),
	{ 0 },
};

/* Each row is indexed by its part of the config, and has the usual spelling first. */
typedef const char *const spellings[7];

static spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings operations[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings results[] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

char *event_names__cache(u64 config)
{
	u8 cache = (u8)config, operation = (u8)(config >> 8), result = (u8)(config >> 16);

	if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(operations) ||
	    result >= COUNT_OF(results))
		return NULL;
	if (result == PERF_COUNT_HW_CACHE_RESULT_ACCESS)
		return format_new("%s-%s", caches[cache][0], operations[operation][1]);
	return format_new("%s-%s-misses", caches[cache][0], operations[operation][0]);
}

/* Steps over a spelling and the dash after it. Returns its row, or -1. */
static int take_part(const char **name, spellings *rows, size_t nr_rows)
{
	for (size_t row = 0; row < nr_rows; row++) {
		for (const char *const *word = rows[row]; *word; word++) {
			size_t length = strlen(*word);

			if (strncasecmp(*name, *word, length) != 0)
				continue;

			const char *rest = *name + length;

			if (!*rest || (*rest == '-' && rest[1])) {
				*name = *rest ? rest + 1 : rest;
				return (int)row;
			}
		}
	}
	return -1;
}

bool event_names__parse_cache(const char *name, u64 *config)
{
	int cache = take_part(&name, caches, COUNT_OF(caches));
	int operation = take_part(&name, operations, COUNT_OF(operations));
	int result = take_part(&name, results, COUNT_OF(results));

	if (cache < 0 || *name)
		return false;
	*config = (u64)cache | (u64)MAX(operation, 0) << 8 | (u64)MAX(result, 0) << 16;
	return true;
}

char *event_names__plain(const struct perf_event_attr *attr)
{
	u64 config = attr->config & PERF_HW_EVENT_MASK;
	char *cache = attr->type == PERF_TYPE_HW_CACHE ? event_names__cache(config) : NULL;

	if (cache)
		return cache;
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == attr->type && event->config == config)
			return xstrdup(event->name);
	if (attr->type == PERF_TYPE_RAW)
		return format_new("raw 0x%llx", attr->config);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return format_new("mem:0x%llx", attr->bp_addr);
	return format_new("type %u config 0x%llx", attr->type, attr->config);
}

char *event_names__describe(const struct perf_event_attr *attr)
{
	AUTO_FREE char *base = event_names__plain(attr);
	const char *level = attr->exclude_kernel == attr->exclude_user ? ""
			    : attr->exclude_kernel		       ? "u"
								       : "k";

	if (!*level && !attr->precise_ip && attr->exclude_guest && !attr->exclude_host &&
	    attr->type != PERF_TYPE_SOFTWARE)
		level = "H";
	return format_new("%s%s%s%.*s", base, *level || attr->precise_ip ? ":" : "", level,
			  (int)attr->precise_ip, "ppp");
}
