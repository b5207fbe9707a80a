#include "util/stat/metric-events.h"

#include "util/event/encode.h"
#include "util/event/parse.h"
#include "util/event/trial.h"
#include "util/stat/formula.h"

#include <math.h>

#define ALL_LEVELS "TopdownL1,TopdownL2"

/* A search for the events that formulas need. */
struct needs {
	const struct pmu *core; /* whose events are looked for; NULL for the generic ones */
	struct strlist events;
};

static void needs__exit(struct needs *needs)
{
	strlist__exit(&needs->events);
}

static bool add_formula(struct needs *needs, const char *formula);

/* Any value will do that does not make a divisor 0. */
static double add_name(void *context, const char *name)
{
	struct needs *needs = context;

	if (*name == '#')
		return text__equal(name, "#elapsed") ? 1 : pmu__constant(needs->core, name);
	if (needs->core ? pmu__has_alias(needs->core, name)
			: attr__set_generic(&(struct perf_event_attr){ 0 }, name)) {
		if (!strlist__contains(&needs->events, name))
			strlist__add(&needs->events, name);
		return 1;
	}
	for (const struct metric_rule *rule = metric_rules; rule->name; rule++)
		if (text__equal(rule->name, name) && add_formula(needs, rule->formula))
			return 1;
	return NAN;
}

/* Adds all of a formula's events, or none. */
static bool add_formula(struct needs *needs, const char *formula)
{
	size_t nr_before = needs->events.count;
	bool has_all = !isnan(formula__evaluate(formula, add_name, needs));

	while (!has_all && needs->events.count > nr_before)
		free(needs->events.data[--needs->events.count]);
	return has_all;
}

bool metric_rule__has_events(const struct metric_rule *rule, struct pmu_list *pmus)
{
	SCOPED(needs) needs = { 0 };

	pmu_list__read(pmus);
	vector__for_each(pmu, pmus) {
		needs.core = pmu;
		if (rule->topdown_level && pmu->is_core && add_formula(&needs, rule->formula))
			return true;
	}
	needs.core = NULL;
	return add_formula(&needs, rule->formula);
}

static bool is_named(const struct metric_rule *rule, const char *name)
{
	AUTO_FREE char *level = format_new("TopdownL%u", rule->topdown_level);

	return rule->event && (strcasecmp(name, rule->name) == 0 ||
			       (rule->topdown_level && strcasecmp(name, level) == 0));
}

/* Returns whether any rule of that name has its events. */
static bool add_named(struct needs *needs, const char *name)
{
	SCOPED(strlist) found = { 0 };

	for (const struct metric_rule *rule = metric_rules; rule->name; rule++)
		if (!rule->topdown_level == !needs->core && is_named(rule, name) &&
		    !strlist__contains(&found, rule->name) && add_formula(needs, rule->formula))
			strlist__add(&found, rule->name);
	return found.count;
}

/*
 * Those that show metrics come in the table's order. In a group they count at the same times, but
 * one that needs the watchdog's counter would never count at all.
 */
static struct error *add_events(struct evlist *list, const struct needs *needs)
{
	SCOPED(strlist) ordered = { 0 };
	SCOPED(strbuf) members = { 0 };

	for (const struct metric_rule *rule = metric_rules; rule->name; rule++)
		if (rule->event && strlist__contains(&needs->events, rule->event) &&
		    !strlist__contains(&ordered, rule->event))
			strlist__add(&ordered, rule->event);
	vector__for_each(event, &needs->events)
		if (!strlist__contains(&ordered, *event))
			strlist__add(&ordered, *event);
	vector__for_each(event, &ordered) {
		AUTO_FREE char *qualified =
			needs->core && needs->core->is_one_of_several
				? format_new("%s/%s/", needs->core->name, *event)
				: NULL;

		strbuf__join(&members, ",", qualified ?: *event);
	}

	AUTO_FREE char *group = format_new("{%s}:W", strbuf__str(&members));

	return members.count ? evlist__parse(list, trial__has_nmi_watchdog() ? members.data : group)
			     : NULL;
}

/* Adds the events of one type of core, or the generic ones, and notes the names that have any. */
static struct error *add_for_core(struct evlist *list, const struct pmu *core,
				  const struct strlist *names, struct strlist *found)
{
	SCOPED(needs) needs = { .core = core };

	vector__for_each(name, names)
		if (add_named(&needs, *name))
			strlist__add(found, *name);
	return add_events(list, &needs);
}

static struct error *explain_absence(const char *name)
{
	SCOPED(strlist) known = { 0 };

	for (const struct metric_rule *rule = metric_rules; rule->name; rule++) {
		if (is_named(rule, name))
			return error__remedy(
				error__new("the kernel shows no events for %s on this machine",
					   name),
				"Top-down takes an Intel or Arm 8.4 processor, and in a VM its PMU; level 2 takes Sapphire Rapids, Alder Lake or later.");
		if (rule->event)
			strlist__add(&known, rule->name);
	}
	strlist__split(&known, ALL_LEVELS, ",");
	return text__suggest(error__remedy(error__usage("there is no metric '%s'", name),
					   "`prof list metric` shows them."),
			     name, &known);
}

/* The first `nr_required` of the names must have events. */
static struct error *add_for_all_cores(struct evlist *list, const struct strlist *names,
				       size_t nr_required)
{
	SCOPED(strlist) found = { 0 };

	TRY(add_for_core(list, NULL, names, &found));
	pmu_list__read(&list->pmus);
	vector__for_each(pmu, &list->pmus)
		if (pmu->is_core)
			TRY(add_for_core(list, pmu, names, &found));
	for (size_t i = 0; i < nr_required; i++)
		if (!strlist__contains(&found, names->data[i]))
			return explain_absence(names->data[i]);
	return NULL;
}

struct error *evlist__add_metrics(struct evlist *list, const char *text)
{
	SCOPED(strlist) names = { 0 };

	strlist__split(&names, text, ",");
	return names.count ? add_for_all_cores(list, &names, names.count) : explain_absence(text);
}

struct error *evlist__add_topdown(struct evlist *list, u64 deepest)
{
	SCOPED(strlist) levels = { 0 };

	strlist__split(&levels, deepest == 1 ? "TopdownL1" : ALL_LEVELS, ",");
	return add_for_all_cores(list, &levels, 1);
}

/* Other cores' top-down events take so many counters that all events would have to take turns. */
struct error *evlist__add_spare_topdown(struct evlist *list)
{
	SCOPED(strlist) levels = { 0 };
	size_t first = list->count;
	bool are_spare = false;

	pmu_list__read(&list->pmus);
	vector__for_each(pmu, &list->pmus)
		are_spare |= pmu->is_core && pmu__has_alias(pmu, "topdown-retiring");
	if (!are_spare)
		return NULL;
	strlist__split(&levels, ALL_LEVELS, ",");
	TRY(add_for_all_cores(list, &levels, 0));
	while (first < list->count)
		list->data[first++]->is_optional = true;
	return NULL;
}

bool evsel__counts_whole_core(const struct evsel *evsel)
{
	struct perf_event_attr any = { 0 };

	return evsel->alias && pmu__set_term(evsel->pmu, "any", 1, &any) == TERM_SET &&
	       (evsel->attr.config & any.config);
}
