#include "util/hist/listing.h"

struct criterion {
	const struct sort_key *key;
	size_t position; /* in the set's keys, unless it is a measure */
};

struct ordering {
	const struct listing *listing;
	VECTOR(struct criterion) criteria;
};

static int compare_measures(const struct listing *listing, const struct sort_key *column, u32 a,
			    u32 b)
{
	vector__for_each(hists, listing->group) {
		u64 of_a = hists__measure(*hists, a, column),
		    of_b = hists__measure(*hists, b, column);

		if (of_a != of_b)
			return COMPARE(of_b, of_a);
	}

	/* Of two that are in all the same stacks, the caller comes first. */
	const struct hists *first = listing->group->data[0];
	u32 height_a = a < first->rows.count ? first->rows.data[a].height : 0;
	u32 height_b = b < first->rows.count ? first->rows.data[b].height : 0;

	return column->measure == MEASURE_CHILDREN ? COMPARE(height_b, height_a) : 0;
}

static int compare_ranks(const struct hist_set *set, const struct criterion *by, u32 a, u32 b,
			 bool as_tie_break)
{
	if (!by->key->rank)
		return 0;

	u64 of_a = by->key->rank(&set->key_source, hist_set__value(set, a, by->position),
				 as_tie_break);
	u64 of_b = by->key->rank(&set->key_source, hist_set__value(set, b, by->position),
				 as_tie_break);

	return COMPARE(of_a, of_b);
}

static int compare_texts(const struct listing *listing, const struct criterion *by, u32 a, u32 b)
{
	int order = compare_ranks(listing->set, by, a, b, false);

	if (!order)
		order = strcmp(listing__text(listing, a, by->position),
			       listing__text(listing, b, by->position));
	return order ?: compare_ranks(listing->set, by, a, b, true);
}

/* The rows have equal depth. */
static int compare_siblings(const struct ordering *ordering, u32 a, u32 b)
{
	const struct listing *listing = ordering->listing;
	const struct hist_set *set = listing->set;
	size_t depth = hist_set__depth(set, a);
	int order = 0;

	for (size_t i = 0; !order && i < ordering->criteria.count; i++) {
		const struct criterion *by = &ordering->criteria.data[i];

		if (by->key->measure)
			order = compare_measures(listing, by->key, a, b);
		else if (by->position < depth && hist_set__value(set, a, by->position) !=
							 hist_set__value(set, b, by->position))
			order = compare_texts(listing, by, a, b);
	}
	return order;
}

static int compare_rows(const void *first, const void *second, void *context)
{
	return compare_siblings(context, *(const u32 *)first, *(const u32 *)second);
}

static u32 ancestor_at(const struct hist_set *set, u32 row, size_t depth)
{
	while (hist_set__depth(set, row) > depth)
		row = hist_set__above(set, row);
	return row;
}

/* Rows are ordered as their first differing ancestors are, and a parent precedes its children. */
static int compare_nested_rows(const void *first, const void *second, void *context)
{
	const struct ordering *ordering = context;
	const struct hist_set *set = ordering->listing->set;
	u32 a = *(const u32 *)first, b = *(const u32 *)second;
	size_t depth_a = hist_set__depth(set, a), depth_b = hist_set__depth(set, b);

	for (size_t depth = 1; depth <= MIN(depth_a, depth_b); depth++) {
		u32 over_a = ancestor_at(set, a, depth), over_b = ancestor_at(set, b, depth);

		if (over_a != over_b)
			return compare_siblings(ordering, over_a, over_b);
	}
	return COMPARE(depth_a, depth_b);
}

static bool is_listed(const hists_group *group, u32 row, double percent_limit)
{
	vector__for_each(slot, group) {
		const struct hists *hists = *slot;

		if (row < hists->rows.count && hists->rows.data[row].total.samples &&
		    percent(hists->rows.data[row].total.period, hists->all.period) >= percent_limit)
			return true;
	}
	return false;
}

static void add_row(struct listing *listing, u32 row, struct strbuf *text)
{
	size_t nr_keys = listing->set->options->keys.count;

	vector__push(&listing->rows, row);
	for (size_t position = 0; position < nr_keys; position++) {
		text->count = 0;
		if (position < hist_set__depth(listing->set, row))
			hist_set__format(listing->set, row, position, text);
		listing->texts.data[row * nr_keys + position] =
			arena__strndup(&listing->arena, text->data, text->count);
	}
}

void listing__init(struct listing *listing, const struct hist_set *set, const hists_group *group,
		   const sort_keys *order, double percent_limit)
{
	const sort_keys *keys = &set->options->keys;
	struct ordering ordering = { .listing = listing };
	SCOPED(strbuf) text = { 0 };

	*listing = (struct listing){ .set = set, .group = group };
	vector__resize(&listing->texts, set->origins.count * keys->count);
	for (u32 row = 0; row < set->origins.count; row++)
		if (is_listed(group, row, percent_limit))
			add_row(listing, row, &text);

	vector__for_each(key, order)
		vector__push(&ordering.criteria,
			     { .key = *key, .position = (size_t)sort_keys__find(keys, *key) });
	vector__for_each(key, keys)
		if (sort_keys__find(order, *key) < 0)
			vector__push(&ordering.criteria,
				     { .key = *key, .position = vector__index(keys, key) });
	vector__sort(&listing->rows, set->options->hierarchy ? compare_nested_rows : compare_rows,
		     &ordering);
	vector__free(&ordering.criteria);
}

void listing__exit(struct listing *listing)
{
	vector__free(&listing->rows);
	vector__free(&listing->texts);
	arena__exit(&listing->arena);
}

void hist_set__list_events(const struct hist_set *set, hists_group *all)
{
	all->count = 0;
	vector__for_each(hists, &set->tables)
		if (hists->all.samples || !attr__is_dummy(&hists->info->event->attr))
			vector__push(all, hists);
}
