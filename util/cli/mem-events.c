#include "util/cli/mem-events.h"

#include "util/base/choice.h"
#include "util/event/parse.h"
#include "util/event/trial.h"

enum {
	USUAL_LEAST_LATENCY = 30
};

struct error *access_types__parse(enum access_type *types, const char *list)
{
	SCOPED(strlist) names = { 0 };

	strlist__split(&names, list, ",");
	vector__for_each(name, &names) {
		size_t bit;

		TRY(choice__find("type of access", "load store", *name, &bit));
		*types |= 1U << bit;
	}
	return NULL;
}

/* Since Sapphire Rapids, loads tell their source only in a group with a helper. */
static void add_intel_events(const struct mem_options *options, const struct pmu *pmu,
			     struct strbuf *events)
{
	const char *name = pmu->name;
	u64 latency = options->least_latency ?: USUAL_LEAST_LATENCY;
	bool wants_loads = options->types != ACCESS_STORE && pmu__has_alias(pmu, "mem-loads");

	if (wants_loads && pmu__has_alias(pmu, "mem-loads-aux"))
		strbuf__printf(events, ",{%s/mem-loads-aux/,%s/mem-loads,ldlat=%" PRIu64 "/}:P",
			       name, name, latency);
	else if (wants_loads)
		strbuf__printf(events, ",%s/mem-loads,ldlat=%" PRIu64 "/P", name, latency);
	if (options->types != ACCESS_LOAD && pmu__has_alias(pmu, "mem-stores"))
		strbuf__printf(events, ",%s/mem-stores/P", name);
}

/* AMD's IBS samples instructions of every kind, and cannot leave the kernel out. */
static struct error *add_events(const struct mem_options *options, struct live_options *live)
{
	struct evlist *list = &live->events;
	bool has_ibs = pmu_list__find(&list->pmus, "ibs_op");
	SCOPED(strbuf) events = { 0 };

	vector__for_each(pmu, pmu_list__read(&list->pmus))
		add_intel_events(options, pmu, &events);
	if (events.count)
		return evlist__parse(list, strbuf__str(&events) + strlen(","));
	if (has_ibs && trial__may_watch_kernel() && !live->sampling.levels.user_only &&
	    !live->sampling.levels.kernel_only) {
		if (options->types || options->least_latency)
			hint("this processor cannot choose among accesses, so all instructions are sampled; `prof mem report -s op` tells them apart");
		return evlist__parse(list, "ibs_op//");
	}
	hint("%s, so page faults are recorded instead",
	     has_ibs ? "this processor samples memory accesses only along with the kernel's, which takes root"
		     : "prof cannot sample memory accesses on this machine");
	if (!live->sampling.frequency)
		live->sampling.period = live->sampling.period ?: 1;
	return evlist__parse(list, "page-faults");
}

struct error *mem_events__choose(const struct mem_options *options, struct live_options *live)
{
	live->sampling.addresses = live->sampling.weights = true;
	return live->events.count ? NULL : add_events(options, live);
}
