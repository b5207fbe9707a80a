/* What Linux asks of an event. Each function names the kernel's file that its rules are from. */
#include "tests/machines/machine.h"

#include <errno.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	MOST_PMUS = 64,
	INTEL_SLOTS = 0x400,
	INTEL_FIRST_METRIC = 0x8000,
	INTEL_MEM_LOADS = 0x1cd,
	INTEL_MEM_LOADS_AUX = 0x8203,
	INTEL_ANY_THREAD = 1 << 21,
};

static struct {
	char *rules;
	struct pmu pmus[MOST_PMUS + 1]; /* up to one with no name */
} machine;

/* The first line, or an empty one. */
static char *read_file(const char *folder, const char *name)
{
	char path[4096], line[4096] = "";

	snprintf(path, sizeof(path), "%s/%s", folder, name);

	FILE *file = fopen(path, "re");

	if (file && fgets(line, sizeof(line), file))
		line[strcspn(line, "\n")] = '\0';
	if (file)
		fclose(file);
	return strdup(line);
}

static void read_machine(void)
{
	const char *sysfs = getenv("SYSFS_PATH") ?: ".";
	char pattern[4096];
	glob_t found = { 0 };

	machine.rules = read_file(sysfs, "rules");
	snprintf(pattern, sizeof(pattern), "%s/bus/event_source/devices/*", sysfs);
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && i < MOST_PMUS; i++) {
		const char *folder = found.gl_pathv[i];
		char *type = read_file(folder, "type");

		machine.pmus[i] = (struct pmu){ .name = strdup(basename(folder)),
						.type = (unsigned int)strtoul(type, NULL, 10),
						.cpus = read_file(folder, "cpus"),
						.rules = read_file(folder, "rules") };
		free(type);
	}
	globfree(&found);
}

static const char *machine_rules(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_machine);
	return machine.rules;
}

/* What follows the last " name=". */
static const char *find_rule(const char *rules, const char *name)
{
	const char *value = "";
	char key[64];
	int length = snprintf(key, sizeof(key), " %s=", name);

	while ((rules = strstr(rules, key)))
		value = rules += length;
	return value;
}

double machine__rule(const char *name)
{
	return strtod(find_rule(machine_rules(), name), NULL);
}

double pmu__rule(const struct pmu *pmu, const char *name)
{
	return strtod(find_rule(pmu->rules, name), NULL);
}

bool pmu__has_driver(const struct pmu *pmu, const char *driver)
{
	return pmu && strncmp(find_rule(pmu->rules, "driver"), driver, strlen(driver)) == 0;
}

bool pmu__has_cpu(const struct pmu *pmu, int cpu)
{
	for (char *at = pmu->cpus; *at; at += *at == ',') {
		long first = strtol(at, &at, 10);
		long last = *at == '-' ? strtol(at + 1, &at, 10) : first;

		if (first <= cpu && cpu <= last)
			return true;
	}
	return !*pmu->cpus;
}

bool kernel__is_before(int major, int minor)
{
	char *dot;
	long own_major = strtol(find_rule(machine_rules(), "linux"), &dot, 10);

	return own_major != major ? own_major < major : strtol(dot + 1, NULL, 10) < minor;
}

static const struct pmu *pmu_of_type(unsigned int type)
{
	for (const struct pmu *pmu = machine.pmus; pmu->name; pmu++)
		if (pmu->type == type)
			return pmu;
	return NULL;
}

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static bool excludes_any(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	       attr->exclude_idle || attr->exclude_host || attr->exclude_guest;
}

/* kernel/events/core.c: a bit that the kernel does not know yet is refused. */
static bool is_too_new(const struct perf_event_attr *attr)
{
	const struct {
		int major, minor;
		bool is_used;
	} features[] = {
		{ .major = 5, .minor = 1, .is_used = attr->ksymbol || attr->bpf_event },
		{ .major = 5, .minor = 7, .is_used = attr->cgroup },
		{ .major = 5, .minor = 7, .is_used = attr->sample_type & PERF_SAMPLE_CGROUP },
		{ .major = 5, .minor = 9, .is_used = attr->text_poke },
		{ .major = 5,
		  .minor = 11,
		  .is_used = attr->sample_type &
			     (PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE) },
		{ .major = 5, .minor = 12, .is_used = attr->build_id },
		{ .major = 5,
		  .minor = 12,
		  .is_used = attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT },
		{ .major = 5,
		  .minor = 13,
		  .is_used = attr->inherit_thread || attr->remove_on_exec || attr->sigtrap },
		{ .major = 6, .minor = 0, .is_used = attr->read_format & PERF_FORMAT_LOST },
		{ .major = 6,
		  .minor = 12,
		  .is_used = attr->inherit && (attr->sample_type & PERF_SAMPLE_READ) },
	};

	for (size_t i = 0; i < sizeof(features) / sizeof(*features); i++)
		if (features[i].is_used && kernel__is_before(features[i].major, features[i].minor))
			return true;
	return false;
}

/* arch/x86/events/core.c and intel/core.c */
static int init_intel(struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct event *leader = event->leader;
	unsigned long long config = is_generic(attr) ? 0 : attr->config;

	if (attr->precise_ip && !attr->sample_period)
		return EINVAL;
	if (pmu__rule(event->pmu, "metrics") && !(config & 0xff) && config >= INTEL_SLOTS)
		event->nr_counters = 0;
	if (!event->nr_counters && config >= INTEL_FIRST_METRIC &&
	    (attr->sample_period || !leader || leader->attr.config != INTEL_SLOTS ||
	     leader->attr.sample_period))
		return EINVAL;
	if (pmu__rule(event->pmu, "load-helper") && config == INTEL_MEM_LOADS &&
	    (attr->sample_type & PERF_SAMPLE_DATA_SRC) && !(leader && leader->has_load_helper))
		return ENODATA;
	event->has_load_helper = config == INTEL_MEM_LOADS_AUX;
	return (config & INTEL_ANY_THREAD) && geteuid() != 0 ? EACCES : 0;
}

/* arch/x86/events/amd/ibs.c */
static int init_ibs(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (excludes_any(attr) || !attr->sample_period ||
	    (!attr->freq && attr->sample_period % 16) ||
	    (event->pid != -1 && kernel__is_before(6, 2)))
		return EINVAL;
	return 0;
}

/* arch/x86/events/amd/core.c: only cycles and retired ops can be precise, by way of IBS. */
static int init_amd(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool has_ibs_form = is_generic(attr) ? attr->type == PERF_TYPE_HARDWARE && !attr->config
					     : attr->config == 0x76 || attr->config == 0xc1;

	if (!attr->precise_ip)
		return 0;
	return has_ibs_form ? init_ibs(event) : ENOENT;
}

/* arch/x86/events/intel/uncore.c and rapl.c */
static int init_uncore(const struct event *event)
{
	return event->pid != -1 || event->attr.sample_period || excludes_any(&event->attr) ? EINVAL
											   : 0;
}

static int init_for_driver(struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct pmu *pmu = event->pmu;

	if (pmu__has_driver(pmu, "uncore"))
		return init_uncore(event);
	/* arch/x86/events/msr.c */
	if (pmu__has_driver(pmu, "msr"))
		return attr->sample_period || excludes_any(attr) ? EINVAL : 0;
	/* No clock's samples can pass for branch records, so no machine here has them. */
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return EOPNOTSUPP;
	/* drivers/perf/apple_m1_cpu_pmu.c */
	if (pmu__has_driver(pmu, "apple"))
		return attr->exclude_guest ? 0 : EOPNOTSUPP;
	/* drivers/perf/arm_pmuv3.c, which takes no notice of precise_ip */
	if (pmu__has_driver(pmu, "arm"))
		return attr->exclude_idle ? EOPNOTSUPP : 0;
	if (pmu__has_driver(pmu, "ibs"))
		return init_ibs(event);
	if (attr->precise_ip > pmu__rule(pmu, "precise"))
		return EOPNOTSUPP;
	return pmu__has_driver(pmu, "amd") ? init_amd(event) : init_intel(event);
}

/* A generic event exists only if it has a rate. Any raw event counts something. */
static double rate_of(const struct event *event)
{
	static const char *const names[] = { "cycles",	     "instructions", "cache-references",
					     "cache-misses", "branches",     "branch-misses" };
	unsigned long long config = event->attr.config & PERF_HW_EVENT_MASK;
	char name[32];

	if (event->attr.type == PERF_TYPE_HARDWARE)
		return config < sizeof(names) / sizeof(*names)
			       ? pmu__rule(event->pmu, names[config])
			       : 0;
	if (event->attr.type == PERF_TYPE_HW_CACHE)
		return pmu__rule(event->pmu, config >> 16 ? "cache-misses" : "cache-references");
	snprintf(name, sizeof(name), "%#llx", event->attr.config);
	return pmu__rule(event->pmu, name) ?: 0.001;
}

/* perf_init_event() in kernel/events/core.c */
static int find_pmu(struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	unsigned int type = is_generic(attr) ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;

	event->pmu = pmu_of_type(type ?: PERF_TYPE_RAW);
	if (is_generic(attr) && type) {
		if (kernel__is_before(5, 13))
			return EINVAL;
		if (!pmu__has_driver(event->pmu, "intel") && kernel__is_before(6, 6))
			return ENOENT;
	} else if (!type || type == PERF_TYPE_RAW) {
		/* The first that will have it, which for a task is one type of core only. */
		for (const struct pmu *pmu = machine.pmus; !event->pmu && pmu->name; pmu++)
			if (*pmu->cpus && (event->cpu < 0 || pmu__has_cpu(pmu, event->cpu)))
				event->pmu = pmu;
	}
	return event->pmu && (event->cpu < 0 || pmu__has_cpu(event->pmu, event->cpu)) ? 0 : ENOENT;
}

/* validate_group() in arch/x86/events/core.c and drivers/perf/arm_pmu.c */
static bool fits_group(const struct event *event)
{
	const struct event *leader = event->leader;

	return (!leader->group_pmu || leader->group_pmu == event->pmu) &&
	       leader->nr_counters + event->nr_counters <= pmu__rule(event->pmu, "counters");
}

/* Interrupts from a PMU may not read the other clocks. */
static bool has_safe_clock(const struct perf_event_attr *attr)
{
	return !attr->use_clockid || attr->clockid == CLOCK_MONOTONIC ||
	       attr->clockid == CLOCK_MONOTONIC_RAW;
}

int event__init(struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (event->cpu >= machine__rule("cpus") || is_too_new(attr) ||
	    (event->leader && event->leader->cpu != event->cpu))
		return EINVAL;
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
	    attr->type == PERF_TYPE_BREAKPOINT)
		return 0;
	event->nr_counters = 1;

	int errnum = find_pmu(event) ?: init_for_driver(event);

	if (errnum)
		return errnum;
	event->per_ns = rate_of(event);
	if (!event->per_ns)
		return ENOENT;
	return has_safe_clock(attr) && (!event->leader || fits_group(event)) ? 0 : EINVAL;
}

void event__join_group(struct event *event)
{
	struct event *leader = event->leader ?: event;

	leader->group_pmu = leader->group_pmu ?: event->pmu;
	leader->has_load_helper |= event->has_load_helper;
	/* The drivers do not count a disabled member when they check a group. */
	if (leader != event && !event->attr.disabled)
		leader->nr_counters += event->nr_counters;
}
