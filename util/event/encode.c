#include "util/event/encode.h"

#include "util/data/event-names.h"

bool attr__set_generic(struct perf_event_attr *attr, const char *name)
{
	u64 config;

	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (strcasecmp(name, event->name) == 0 ||
		    (event->alias && strcasecmp(name, event->alias) == 0)) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	if (event_names__parse_cache(name, &config)) {
		attr->type = PERF_TYPE_HW_CACHE;
	} else if (name[0] == 'r' && name[1] && strlen(name) <= 19 &&
		   !name[1 + strspn(name + 1, "0123456789abcdefABCDEFx")]) {
		attr->type = PERF_TYPE_RAW;
		config = strtoull(name + 1, NULL, 16);
	} else {
		return false;
	}
	attr->config = config;
	return true;
}

void evsel__bind_to_pmu(struct evsel *evsel, const struct pmu *pmu)
{
	evsel->pmu = pmu;
	if (evsel->attr.type == PERF_TYPE_RAW)
		evsel->attr.type = pmu->type;
	else if (evsel->attr.type != PERF_TYPE_SOFTWARE && pmu->is_one_of_several)
		evsel->attr.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
}

bool evsel__set_alias(struct evsel *evsel, const struct pmu *pmu, const char *name)
{
	if (!pmu__set_alias(pmu, name, &evsel->attr))
		return false;

	AUTO_FREE char *scale = pmu__read(pmu, "events", name, ".scale");

	evsel->pmu = pmu;
	evsel->scale = scale ? strtod(scale, NULL) : 1;
	free(evsel->unit);
	evsel->unit = pmu__read(pmu, "events", name, ".unit");
	free(evsel->alias);
	evsel->alias = xstrdup(name);
	return true;
}

bool evsel__set_timer(struct evsel *evsel, const char *name)
{
	static const char *const names[] = { [TIMER_ELAPSED] = "duration_time",
					     [TIMER_USER] = "user_time",
					     [TIMER_SYSTEM] = "system_time" };

	for (enum timer timer = TIMER_ELAPSED; timer < COUNT_OF(names); timer++) {
		if (strcasecmp(name, names[timer]) != 0)
			continue;
		/* An event that counts nothing holds its place in lists and groups. */
		evsel->attr.type = PERF_TYPE_SOFTWARE;
		evsel->attr.config = PERF_COUNT_SW_DUMMY;
		evsel->attr.exclude_kernel = evsel->has_own_levels = true;
		evsel->timer = timer;
		evsel->unit = xstrdup("ns");
		return true;
	}
	return false;
}

bool evsel__set_common_term(struct evsel *evsel, const char *key, u64 value)
{
	struct perf_event_attr *attr = &evsel->attr;

	if (text__equal(key, "period") || text__equal(key, "freq")) {
		evsel->has_own_period = true;
		attr->freq = text__equal(key, "freq");
		attr->sample_period = value;
	} else if (text__equal(key, "max-stack")) {
		evsel->stacks = OWN_FRAME_POINTERS;
		attr->sample_max_stack = (u16)MIN(value, UINT16_MAX);
	} else if (text__equal(key, "config")) {
		attr->config = value;
	} else if (text__equal(key, "config1")) {
		attr->config1 = value;
	} else if (text__equal(key, "config2")) {
		attr->config2 = value;
	} else {
		return false;
	}
	return true;
}

void evsel__apply_modifier(struct evsel *evsel, char modifier)
{
	struct perf_event_attr *attr = &evsel->attr;

	if (strchr("ukh", modifier) && !evsel->has_own_levels) {
		evsel->has_own_levels = true;
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = true;
	}
	attr->exclude_user &= modifier != 'u';
	attr->exclude_kernel &= modifier != 'k';
	attr->exclude_hv &= modifier != 'h';
	attr->precise_ip += modifier == 'p' && attr->precise_ip < 3;
	attr->exclude_idle |= modifier == 'I';
	attr->pinned |= modifier == 'D' && !evsel->leader;
	attr->exclusive |= modifier == 'e' && !evsel->leader;
	evsel->wants_most_precise |= modifier == 'P';
	evsel->is_weak |= modifier == 'W';
	evsel->reads_counters |= modifier == 'S';
	if (modifier == 'G' || modifier == 'H') {
		bool has_both = modifier == 'G' ? attr->exclude_guest : attr->exclude_host;

		attr->exclude_host = modifier == 'G' && !has_both;
		attr->exclude_guest = modifier == 'H' && !has_both;
	}
}
