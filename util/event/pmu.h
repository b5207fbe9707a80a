/*
 * Performance monitoring units, as sysfs describes them. SYSFS_PATH in the environment stands for
 * /sys, as it does for perf.
 */
#pragma once

#include "util/base/number.h"
#include "util/base/text.h"
#include "util/data/format.h"

struct pmu {
	char *name;
	u32 type;
	bool is_core;		/* counts the events of the processor's cores */
	bool is_one_of_several; /* of one type of them, and there are other types */
	int_vector cpus;	/* the only ones that its events may be opened on; empty if any */
};

/* All zeroes is a list that has not been read yet. */
struct pmu_list {
	struct pmu *data;
	size_t count;
	size_t capacity;
	bool is_read;
};

struct pmu_list *pmu_list__read(struct pmu_list *list);
const struct pmu *pmu_list__find(struct pmu_list *list, const char *name);
const struct pmu *pmu_list__find_type(struct pmu_list *list, u32 type);
void pmu_list__exit(struct pmu_list *list);

/* It counts for a whole package or machine, and so cannot follow a task. */
static inline bool pmu__is_uncore(const struct pmu *pmu)
{
	return !pmu->is_core && pmu->cpus.count;
}

/* How much of its name the boxes of one unit share: "uncore_imc" of "uncore_imc_3". */
int pmu__unit_length(const struct pmu *pmu);
/* By a wildcard or its unit's name, with or without "uncore_". "cpu" is every type of core. */
bool pmu__matches(const struct pmu *pmu, const char *pattern);
bool pmu__has_alias(const struct pmu *pmu, const char *name);

/* The first line of a file such as ("events", "cycles", ".unit"). The caller frees it. */
char *pmu__read(const struct pmu *pmu, const char *folder, const char *name, const char *suffix);
/* Adds the names in its "events" or "format" folder. */
void pmu__list(const struct pmu *pmu, const char *folder, struct strlist *names);

enum term_result {
	TERM_SET,
	TERM_UNKNOWN,
	TERM_TOO_LARGE
};

/* Puts a value into the bits of the attributes that the PMU's format gives for a term. */
enum term_result pmu__set_term(const struct pmu *pmu, const char *term, u64 value,
			       struct perf_event_attr *attr);
/* Sets the type and the terms of an event in its "events" folder. False if there is none. */
bool pmu__set_alias(const struct pmu *pmu, const char *name, struct perf_event_attr *attr);
