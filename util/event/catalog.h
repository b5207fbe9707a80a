/* All the names that events have on this machine, whether or not they can be opened. */
#pragma once

#include "util/event/pmu.h"

enum event_kind {
	KIND_HARDWARE,
	KIND_SOFTWARE,
	KIND_CACHE,
	KIND_PMU,
	KIND_VENDOR,
	KIND_TRACEPOINT
};

struct catalog_entry {
	enum event_kind kind;
	const char *name;
	const char *alias, *description; /* may be NULL */
};

typedef void catalog_visitor(void *context, const struct catalog_entry *entry);

/* Tracepoints are left out: see tracefs__match(). */
void catalog__walk(struct pmu_list *pmus, catalog_visitor *visit, void *context);
void catalog__names(struct pmu_list *pmus, struct strlist *names);
