#include "util/event/catalog.h"

#include "util/base/file.h"
#include "util/data/event-names.h"
#include "util/event/vendor.h"

struct walk {
	catalog_visitor *visit;
	void *context;
};

static void visit_vendor_event(void *context, const char *name, const char *description)
{
	const struct walk *walk = context;

	walk->visit(walk->context, &(struct catalog_entry){ .kind = KIND_VENDOR,
							    .name = name,
							    .alias = NULL,
							    .description = description });
}

static void walk_caches(const struct walk *walk)
{
	for (u64 cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
		for (u64 i = 0;
		     i < (u64)PERF_COUNT_HW_CACHE_OP_MAX * PERF_COUNT_HW_CACHE_RESULT_MAX; i++) {
			AUTO_FREE char *name = event_names__cache(cache | i / 2 << 8 | i % 2 << 16);

			walk->visit(walk->context,
				    &(struct catalog_entry){ .kind = KIND_CACHE, .name = name });
		}
	}
}

static void walk_pmu(const struct walk *walk, const struct pmu *pmu, const char *pmu_name)
{
	SCOPED(strlist) aliases = { 0 };

	pmu__list(pmu, "events", &aliases);
	vector__for_each(alias, &aliases) {
		AUTO_FREE char *name = format_new("%s/%s/", pmu_name, *alias);

		walk->visit(walk->context,
			    &(struct catalog_entry){ .kind = KIND_PMU, .name = name });
	}
}

/* The boxes of an uncore unit are listed once. */
static void walk_pmus(const struct walk *walk, struct pmu_list *pmus)
{
	SCOPED(strlist) seen = { 0 };

	pmu_list__read(pmus);
	vector__for_each(pmu, pmus) {
		AUTO_FREE char *name = pmu__is_uncore(pmu)
					       ? xstrndup(pmu->name, (size_t)pmu__unit_length(pmu))
					       : xstrdup(pmu->name);

		if (!strlist__contains(&seen, name))
			walk_pmu(walk, pmu, name);
		strlist__add(&seen, name);
	}
}

void catalog__walk(struct pmu_list *pmus, catalog_visitor *visit, void *context)
{
	struct walk walk = { .visit = visit, .context = context };

	for (const struct generic_event *event = generic_events; event->name; event++)
		visit(context, &(struct catalog_entry){ .kind = event->type == PERF_TYPE_HARDWARE
									? KIND_HARDWARE
									: KIND_SOFTWARE,
							.name = event->name,
							.alias = event->alias });
	walk_caches(&walk);
	walk_pmus(&walk, pmus);
}

void catalog__walk_vendor(catalog_visitor *visit, void *context)
{
	vendor_events__walk(visit_vendor_event,
			    &(struct walk){ .visit = visit, .context = context });
}

void catalog__walk_tracepoints(const struct tracefs *tracefs, catalog_visitor *visit, void *context)
{
	SCOPED(strbuf) listing = { 0 };
	SCOPED(strlist) names = { 0 };

	/* The kernel's own list saves looking into thousands of folders. */
	if (file__read(&listing, "%s/../available_events", tracefs->events))
		strlist__split(&names, strbuf__str(&listing), "\n");
	else
		tracefs__match(tracefs, "*", &names);
	strlist__sort(&names);
	vector__for_each(name, &names)
		visit(context, &(struct catalog_entry){ .kind = KIND_TRACEPOINT, .name = *name });
}

static void add_names(void *names, const struct catalog_entry *entry)
{
	strlist__add(names, entry->name);
	if (entry->alias)
		strlist__add(names, entry->alias);
}

void catalog__names(struct pmu_list *pmus, struct strlist *names)
{
	catalog__walk(pmus, add_names, names);
	catalog__walk_vendor(add_names, names);
}
