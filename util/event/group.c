#include "util/event/group.h"

#include "util/event/encode.h"

enum {
	EVENT_AND_MASK = 0xffff,
	SLOTS = 0x400,
	FIRST_SHARE_OF_SLOTS = 0x8000,
};

/* Its PMU, if that is limited to some CPUs. */
static const struct pmu *placement(const struct evsel *evsel)
{
	const struct pmu *pmu = evsel->pmu;

	return pmu && (pmu->is_one_of_several || evsel__is_uncore(evsel)) ? pmu : NULL;
}

/* Adds the group of one PMU. Events that count anywhere go with every type of core. */
static void add_group(struct evlist *list, size_t first, size_t end, const struct pmu *pmu,
		      const char *name)
{
	struct evsel *leader = NULL;

	for (size_t i = first; i < end; i++) {
		const struct pmu *own = placement(list->data[i]);

		if (own != pmu && (own || !pmu->is_core))
			continue;

		struct evsel *member = evlist__add_copy(list, list->data[i]);

		member->pmu = pmu ?: member->pmu;
		member->leader = leader;
		member->group_name = !leader && name ? xstrdup(name) : NULL;
		leader = leader ?: member;
	}
}

void evlist__group(struct evlist *list, size_t first, const char *name)
{
	size_t end = list->count;
	bool has_cores = false;

	for (size_t i = first; i < end; i++)
		has_cores |= placement(list->data[i]) && list->data[i]->pmu->is_core;
	for (size_t i = first; i < end; i++) {
		const struct pmu *pmu = placement(list->data[i]);
		size_t earliest = first;

		while (placement(list->data[earliest]) != pmu)
			earliest++;
		if (earliest == i && (pmu || !has_cores))
			add_group(list, first, end, pmu, name);
	}
	while (end > first)
		evlist__remove(list, --end);
}

/* The event's code and mask, if it is one of an x86 core's own; else 0. */
static u64 x86_code(const struct evsel *evsel)
{
	return evsel->pmu && evsel->attr.type == PERF_TYPE_RAW ? evsel->attr.config & EVENT_AND_MASK
							       : 0;
}

bool evsel__needs_slots(const struct evsel *evsel)
{
	return x86_code(evsel) >= FIRST_SHARE_OF_SLOTS && !(u8)x86_code(evsel) &&
	       pmu__has_alias(evsel->pmu, "slots");
}

static void move(struct evlist *list, size_t from, size_t to)
{
	struct evsel *evsel = list->data[from];

	vector__splice(list, from, 1, 0);
	*vector__splice(list, to, 0, 1) = evsel;
}

static size_t end_of_group(const struct evlist *list, size_t leader)
{
	size_t end = leader + 1;

	while (end < list->count && list->data[end]->leader)
		end++;
	return end;
}

/* Where `slots` is in a range, for the same privilege levels as an event; or the range's end. */
static size_t find_slots(const struct evlist *list, size_t first, size_t end,
			 const struct evsel *like)
{
	while (first < end && !(x86_code(list->data[first]) == SLOTS &&
				attr__has_same_levels(&list->data[first]->attr, &like->attr)))
		first++;
	return first;
}

static void add_slots(struct evlist *list, const struct evsel *share)
{
	struct evsel *slots = evlist__add_copy(list, share);

	slots->origin = list->nr_origins++;
	evsel__set_alias(slots, share->pmu, "slots");
	free(TAKE(slots->shared_name));
	free(slots->name);
	slots->name = share->pmu->is_one_of_several ? format_new("%s/slots/", share->pmu->name)
						    : xstrdup("slots");
	if (share->attr.exclude_user != share->attr.exclude_kernel)
		evsel__add_modifier(slots, share->attr.exclude_user ? 'k' : 'u');
}

/* Makes an event the leader of the group, or the lone event, at `first`. */
static void put_in_lead(struct evlist *list, size_t from, size_t first)
{
	struct evsel *leader = list->data[from], *former = list->data[first];

	move(list, from, first);
	leader->leader = NULL;
	free(leader->group_name);
	leader->group_name = TAKE(former->group_name);
	leader->attr.pinned = former->attr.pinned;
	leader->attr.exclusive = former->attr.exclusive;
	former->attr.pinned = former->attr.exclusive = false;
	former->leader = leader;
	for (size_t i = first + 1; i < list->count && list->data[i]->leader; i++)
		list->data[i]->leader = leader;
}

static void lead_group_with_slots(struct evlist *list, size_t first, const struct evsel *share)
{
	size_t end = end_of_group(list, first), slots = find_slots(list, first, end, share);
	size_t earlier = find_slots(list, 0, first, share);

	if (end == first + 1 && earlier < first && !list->data[earlier]->leader) {
		list->data[first]->leader = list->data[earlier];
		list->data[first]->attr.pinned = list->data[first]->attr.exclusive = false;
		move(list, first, MIN(end_of_group(list, earlier), first));
	} else if (slots == end) {
		add_slots(list, share);
		put_in_lead(list, list->count - 1, first);
	} else {
		put_in_lead(list, slots, first);
	}
}

void evlist__lead_with_slots(struct evlist *list)
{
	for (size_t i = 0, leader = 0; i < list->count; i++) {
		const struct evsel *evsel = list->data[i];

		leader = evsel->leader ? leader : i;
		if (evsel__needs_slots(evsel) &&
		    !(evsel->leader && x86_code(evsel->leader) == SLOTS))
			lead_group_with_slots(list, leader, evsel);
	}
}
