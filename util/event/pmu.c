#include "util/event/pmu.h"

#include "util/base/file.h"
#include "util/task/topology.h"

#include <ctype.h>
#include <fnmatch.h>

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
	vector__for_each(pmu, list) {
		pmu->is_one_of_several = pmu->is_core && nr_cores > 1;
		/* x86 lists no CPUs unless it has several types. */
		pmu->is_core |= pmu->type == PERF_TYPE_RAW;
	}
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

const struct pmu *pmu_list__find_type(struct pmu_list *list, u32 type)
{
	pmu_list__read(list);
	vector__for_each(pmu, list)
		if (pmu->type == type)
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

/* A box has a number, as in "uncore_imc_3" and "hisi_sccl1_ddrc0", or an address in hexadecimal. */
int pmu__unit_length(const struct pmu *pmu)
{
	const char *name = pmu->name, *end = name + strlen(name), *last_part = strrchr(name, '_');

	if (last_part && end - last_part > 3 &&
	    !last_part[1 + strspn(last_part + 1, "0123456789abcdef")])
		return (int)(last_part - name);
	while (end > name && isdigit((u8)end[-1]))
		end--;
	return (int)((end - 1 == last_part ? last_part : end) - name);
}

bool pmu__matches(const struct pmu *pmu, const char *pattern)
{
	AUTO_FREE char *unit = xstrndup(pmu->name, (size_t)pmu__unit_length(pmu));
	const char *const names[] = { pmu->name, unit };

	array__for_each(name, names)
		if (fnmatch(pattern, *name, 0) == 0 ||
		    fnmatch(pattern, text__after(*name, "uncore_") ?: *name, 0) == 0)
			return true;
	return pmu->is_core && text__equal(pattern, "cpu");
}

/* A name with a dot is an event's unit, scale and so on. */
static char *read_alias(const struct pmu *pmu, const char *name)
{
	return strchr(name, '.') ? NULL : pmu__read(pmu, "events", name, "");
}

bool pmu__has_alias(const struct pmu *pmu, const char *name)
{
	AUTO_FREE char *definition = read_alias(pmu, name);

	return definition;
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
		if (!strchr(*file, '.'))
			strlist__add(names, *file);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	return text__equal(name, "config")    ? &attr->config
	       : text__equal(name, "config1") ? &attr->config1
	       : text__equal(name, "config2") ? &attr->config2
					      : NULL;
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

	__u64 *config = config_word(attr, word);

	if (!config || !bits.count || *vector__last(&bits) >= 64)
		return TERM_UNKNOWN;
	vector__for_each(bit, &bits) {
		*config = (*config & ~BIT(*bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	return value ? TERM_TOO_LARGE : TERM_SET;
}

/* A definition reads "event=0x3c,umask=0x1". */
bool pmu__set_alias(const struct pmu *pmu, const char *name, struct perf_event_attr *attr)
{
	AUTO_FREE char *definition = read_alias(pmu, name);
	SCOPED(strlist) terms = { 0 };

	if (!definition)
		return false;
	attr->type = pmu->type;
	strlist__split(&terms, definition, ",");
	vector__for_each(term, &terms) {
		char *value = *term;
		const char *key = strsep(&value, "=");
		u64 number = value ? strtoull(value, NULL, 0) : 1;

		if (pmu__set_term(pmu, key, number, attr) == TERM_UNKNOWN && config_word(attr, key))
			*config_word(attr, key) = number;
	}
	return true;
}
