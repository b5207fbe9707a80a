#include "util/event/pmu.h"

#include "util/base/file.h"
#include "util/task/topology.h"

#define DEVICES "%s/bus/event_source/devices"

static bool read_cpus(const char *pmu, const char *file, int_vector *cpus)
{
	AUTO_FREE char *line = file__read_line(DEVICES "/%s/%s", sysfs__path(), pmu, file);

	if (line)
		error__delete(number__parse_list(line, cpus));
	return cpus->count;
}

struct pmu_list *pmu_list__read(struct pmu_list *list)
{
	SCOPED(strlist) names = { 0 };
	size_t nr_cores = 0;

	if (list->is_read)
		return list;
	list->is_read = true;
	file__list(&names, DEVICES, sysfs__path());
	vector__for_each(name, &names) {
		AUTO_FREE char *type = file__read_line(DEVICES "/%s/type", sysfs__path(), *name);

		if (!type)
			continue;

		struct pmu *pmu = vector__push(
			list, { .name = xstrdup(*name), .type = (u32)strtoul(type, NULL, 10) });

		pmu->is_core = read_cpus(*name, "cpus", &pmu->cpus);
		if (!pmu->is_core)
			read_cpus(*name, "cpumask", &pmu->cpus);
		nr_cores += pmu->is_core;
	}
	vector__for_each(pmu, list)
		pmu->is_one_of_several = pmu->is_core && nr_cores > 1;
	return list;
}

const struct pmu *pmu_list__find(struct pmu_list *list, const char *name)
{
	pmu_list__read(list);
	vector__for_each(pmu, list)
		if (text__equal(pmu->name, name))
			return pmu;
	return NULL;
}

const struct pmu *pmu_list__core(struct pmu_list *list, size_t nth)
{
	pmu_list__read(list);
	vector__for_each(pmu, list)
		if (pmu->is_one_of_several && nth-- == 0)
			return pmu;
	return NULL;
}

void pmu_list__exit(struct pmu_list *list)
{
	vector__for_each(pmu, list) {
		free(pmu->name);
		vector__free(&pmu->cpus);
	}
	vector__free(list);
}

char *pmu__read(const struct pmu *pmu, const char *folder, const char *name, const char *suffix)
{
	return file__read_line(DEVICES "/%s/%s/%s%s", sysfs__path(), pmu->name, folder, name,
			       suffix);
}

void pmu__list(const struct pmu *pmu, const char *folder, struct strlist *names)
{
	SCOPED(strlist) files = { 0 };

	file__list(&files, DEVICES "/%s/%s", sysfs__path(), pmu->name, folder);
	vector__for_each(file, &files)
		if (!strchr(*file, '.')) /* those are an event's unit, scale and so on */
			strlist__add(names, *file);
}

/* A format reads "config1:0-7,32-35". The value's bits are dealt out from the lowest up. */
enum term_result pmu__set_term(const struct pmu *pmu, const char *term, u64 value,
			       struct perf_event_attr *attr)
{
	AUTO_FREE char *format = pmu__read(pmu, "format", term, "");
	char *ranges = format;
	const char *word = strsep(&ranges, ":");
	AUTO_VECTOR int_vector bits = { 0 };

	if (!ranges)
		return TERM_UNKNOWN;
	error__delete(number__parse_list(ranges, &bits));

	__u64 *config = text__equal(word, "config")    ? &attr->config
			: text__equal(word, "config1") ? &attr->config1
			: text__equal(word, "config2") ? &attr->config2
						       : NULL;

	if (!config || !bits.count || *vector__last(&bits) >= 64)
		return TERM_UNKNOWN;
	vector__for_each(bit, &bits) {
		*config = (*config & ~BIT(*bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	return value ? TERM_TOO_LARGE : TERM_SET;
}
