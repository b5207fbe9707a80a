/* Chooses the events that metrics need on this machine. */
#pragma once

#include "util/event/evlist.h"
#include "util/stat/metric-table.h"

enum {
	DEEPEST_TOPDOWN_LEVEL = 2
};

/* Whether the machine has names for all the events of a rule. They may still fail to open. */
bool metric_rule__has_events(const struct metric_rule *rule, struct pmu_list *pmus);

/* Takes names of metrics with commas between them. TopdownL1 and TopdownL2 name whole levels. */
MUST_CHECK struct error *evlist__add_metrics(struct evlist *list, const char *names);
/*
 * Adds the top-down levels that the machine has, down to `deepest`. It is an error if it has none.
 */
MUST_CHECK struct error *evlist__add_topdown(struct evlist *list, u64 deepest);
/* The same for all levels, as optional events, and only where they do not crowd out others. */
MUST_CHECK struct error *evlist__add_spare_topdown(struct evlist *list);

/* Whether the event counts for both threads of a core, and so means nothing for one alone. */
bool evsel__counts_whole_core(const struct evsel *evsel);
