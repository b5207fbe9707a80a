#include "builtin.h"

#include "util/event/catalog.h"
#include "util/event/parse.h"
#include "util/event/probe.h"

#include <fnmatch.h>

static const struct {
	const char *word, *long_word, *label;
} kinds[] = {
	[KIND_HARDWARE] = { "hw", "hardware", "Hardware event" },
	[KIND_SOFTWARE] = { "sw", "software", "Software event" },
	[KIND_CACHE] = { "cache", "hwcache", "Hardware cache event" },
	[KIND_PMU] = { "pmu", "pmu", "Kernel PMU event" },
	[KIND_VENDOR] = { "vendor", "pfm", "Vendor event" },
	[KIND_TRACEPOINT] = { "tracepoint", "tracepoints", "Tracepoint event" },
};

struct list {
	bool names_only, no_descriptions;
	char **patterns;
	struct evlist trial;
	enum tristate has_core_pmu;
	size_t nr_shown, nr_unavailable;
	struct pager pager;
};

#define SETTINGS struct list

static const struct option_spec options[] = {
	SWITCH(0, "raw-dump", names_only, "print the names alone"),
	SWITCH(0, "no-desc", no_descriptions, "leave out the descriptions of vendor events"),
	{ 0 },
};

static void list__exit(struct list *list)
{
	pager__exit(&list->pager);
	evlist__exit(&list->trial);
}

static bool matches(const char *pattern, const char *name)
{
	return name && (strpbrk(pattern, "*?[") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
						: strcasestr(name, pattern) != NULL);
}

static bool is_wanted(const struct list *list, const struct catalog_entry *entry)
{
	for (char **pattern = list->patterns; *pattern; pattern++) {
		size_t kind = 0;

		while (kind < COUNT_OF(kinds) && !text__equal(*pattern, kinds[kind].word) &&
		       !text__equal(*pattern, kinds[kind].long_word))
			kind++;
		if (kind < COUNT_OF(kinds)
			    ? kind == entry->kind
			    : matches(*pattern, entry->name) || matches(*pattern, entry->alias))
			return true;
	}
	return !*list->patterns;
}

static bool can_open(struct list *list, const char *name)
{
	AUTO(error) *error = evlist__parse(&list->trial, name);
	bool opened = !error && evsel__probe(list->trial.data[0], false) == 0;

	while (list->trial.count)
		evlist__remove(&list->trial, 0);
	return opened;
}

static void show(void *context, const struct catalog_entry *entry)
{
	struct list *list = context;

	if (!is_wanted(list, entry))
		return;
	if (entry->kind == KIND_VENDOR && list->has_core_pmu == AUTO)
		list->has_core_pmu = can_open(list, "cycles") ? YES : NO;
	/* Opening and closing a tracepoint takes the kernel tens of milliseconds, and listing them
	 * takes root. */
	if (entry->kind == KIND_VENDOR
		    ? list->has_core_pmu == NO
		    : entry->kind != KIND_TRACEPOINT && !can_open(list, entry->name)) {
		list->nr_unavailable++;
		return;
	}

	AUTO_FREE char *names = entry->alias ? format_new("%s OR %s", entry->name, entry->alias)
					     : xstrdup(entry->name);

	list->nr_shown++;
	if (list->names_only)
		puts(entry->name);
	else
		printf("  %-50s [%s]\n", names, kinds[entry->kind].label);
	if (entry->description && !list->names_only && !list->no_descriptions)
		printf("       [%s]\n", entry->description);
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(list) list = { 0 };
	SCOPED(pmu_list) pmus = { 0 };
	SCOPED(strlist) tracepoints = { 0 };

	TRY(invocation__parse(invocation, &list));
	list.patterns = invocation->arguments;
	pager__start(&list.pager);
	catalog__walk(&pmus, show, &list);

	AUTO(error) *no_tracepoints = tracefs__open(&list.trial.tracefs);

	if (!no_tracepoints)
		tracefs__match(&list.trial.tracefs, "*", &tracepoints);
	vector__for_each(name, &tracepoints)
		show(&list, &(struct catalog_entry){ KIND_TRACEPOINT, *name });
	pager__exit(&list.pager);

	if (!list.nr_shown)
		return error__remedy(error__new("no event that you can open here matches%s",
						list.nr_unavailable
							? ", though some that this machine lacks do"
							: ""),
				     "%s",
				     no_tracepoints ? "Tracepoints are listed only for root."
						    : "`prof list` shows them all.");
	if (no_tracepoints && !*list.patterns && !list.names_only)
		notice("tracepoints are listed only for root");
	return NULL;
}

const struct command cmd_list = {
	.name = "list",
	.summary = "List the events that you can open on this machine",
	.operands = "[hw|sw|cache|pmu|vendor|tracepoint|pattern...]",
	.groups = (const struct option_group[]){ OWN_GROUP("Options", options), { 0 } },
	.run = run,
};
