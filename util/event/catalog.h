/* All the names that events have on this machine, whether or not they can be opened. */
#pragma once

#include "util/event/pmu.h"
#include "util/event/tracefs.h"

enum event_kind {
	KIND_HARDWARE,
	KIND_SOFTWARE,
	KIND_CACHE,
	KIND_PMU,
	KIND_VENDOR,
	KIND_TRACEPOINT,
	KIND_USDT /* which only a program has */
};

struct catalog_entry {
	enum event_kind kind;
	const char *name;
	const char *alias, *description; /* may be NULL */
};

typedef void catalog_visitor(void *context, const struct catalog_entry *entry);

/* Visits all of this machine's kinds but the two below, which take longer to list. */
void catalog__walk(struct pmu_list *pmus, catalog_visitor *visit, void *context);
void catalog__walk_vendor(catalog_visitor *visit, void *context);
/* `tracefs` is open. */
void catalog__walk_tracepoints(const struct tracefs *tracefs, catalog_visitor *visit,
			       void *context);
/* Adds the names of all but tracepoints. */
void catalog__names(struct pmu_list *pmus, struct strlist *names);
