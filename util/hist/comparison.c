#include "util/hist/comparison.h"

/* Gives a function no samples in the runs, up to `end`, that it was not seen in. */
static void fill_in(const struct comparison *comparison, struct compared *function, enum side side,
		    size_t end)
{
	for (size_t run = function->self_runs[side].periods.count; run < end; run++) {
		measurements__add(&function->self_runs[side], (struct weight){ 0 },
				  comparison->usual_periods[side].data[run]);
		measurements__add(&function->total_runs[side], (struct weight){ 0 },
				  comparison->usual_periods[side].data[run]);
	}
}

static void add_paths(struct comparison *comparison, enum side side, const struct hist_set *set,
		      const struct hists *hists)
{
	const struct sort_key *key = set->options->keys.data[0];
	struct key_source source = { set->names, .strings = &comparison->names };
	AUTO_VECTOR u32_vector name_of_site = { 0 };

	for (u32 site = 0; site < set->names->sites.count; site++)
		vector__push(&name_of_site, (u32)key->value(&source, NULL, site));
	strbuf__exit(&source.scratch);
	vector__for_each(trace, &hists->traces) {
		struct id_list path = hist_set__path(set, &trace->key);
		u32 node = NO_ID;

		for (size_t i = path.count; i--;) {
			node = map__intern(&comparison->tree,
					   { node, name_of_site.data[path.data[i]] });
			comparison->tree.data[node].value.total[side] += trace->value.period;
		}
	}
}

void comparison__add(struct comparison *comparison, enum side side, const struct hist_set *set,
		     const struct hists *hists)
{
	double usual_period = (double)hists->all.period / (double)MAX(hists->all.samples, 1);
	size_t run = comparison->nr_runs[side]++;

	vector__push(&comparison->usual_periods[side], usual_period);
	measurements__add(&comparison->all.self_runs[side], hists->shown, usual_period);
	vector__for_each(row, &hists->rows) {
		if (!row->total.samples)
			continue;

		u32 id = interner__add_str(
			&comparison->names,
			interner__str(&set->strings,
				      (u32)hist_set__value(
					      set, (u32)vector__index(&hists->rows, row), 0)));

		vector__resize(&comparison->functions, MAX(comparison->functions.count, id + 1));

		struct compared *function = &comparison->functions.data[id];

		function->name = interner__str(&comparison->names, id);
		fill_in(comparison, function, side, run);
		measurements__add(&function->self_runs[side], row->self, usual_period);
		measurements__add(&function->total_runs[side], row->total, usual_period);
	}
	if (comparison->keeps_tree)
		add_paths(comparison, side, set, hists);
}

static u64 samples_in(const struct measurements runs[2])
{
	return runs[BEFORE].samples + runs[AFTER].samples;
}

static struct change estimate(const struct measurements runs[2], double chance_per_sample)
{
	return change__estimate(&runs[BEFORE], &runs[AFTER],
				chance_per_sample * (double)MAX(samples_in(runs), 1));
}

static int compare_changes(const void *first, const void *second, void *context)
{
	const struct compared *a = first, *b = second;

	return COMPARE(fabs(change__delta(&b->self)), fabs(change__delta(&a->self))) ?:
	       COMPARE(fabs(change__delta(&b->total)), fabs(change__delta(&a->total))) ?: strcmp(a->name, b->name);
}

/*
 * The chance of a false alarm is dealt out over all the tests, each getting a part by its number of
 * samples: a thousand cold functions then cost a hot one next to nothing.
 */
void comparison__conclude(struct comparison *comparison)
{
	const double for_all = 0.1, for_totals = comparison->has_stacks ? 0.2 : 0,
		     for_selves = 1 - for_all - for_totals;
	u64 self_samples = 1, total_samples = 1;
	size_t kept = 0;

	vector__for_each(function, &comparison->functions) {
		if (!function->name)
			continue;
		for (enum side side = BEFORE; side <= AFTER; side++)
			fill_in(comparison, function, side, comparison->nr_runs[side]);
		self_samples += samples_in(function->self_runs);
		total_samples += samples_in(function->total_runs);
		comparison->functions.data[kept++] = *function;
	}
	comparison->functions.count = kept;
	vector__for_each(function, &comparison->functions) {
		function->self = estimate(function->self_runs,
					  FALSE_ALARM_CHANCE * for_selves / (double)self_samples);
		function->total =
			comparison->has_stacks
				? estimate(function->total_runs,
					   FALSE_ALARM_CHANCE * for_totals / (double)total_samples)
				: function->self;
	}
	comparison->all.name = "[total]";
	comparison->all.self = comparison->all.total =
		change__estimate(&comparison->all.self_runs[BEFORE],
				 &comparison->all.self_runs[AFTER], FALSE_ALARM_CHANCE * for_all);
	vector__sort(&comparison->functions, compare_changes, NULL);
}

void comparison__exit(struct comparison *comparison)
{
	free(comparison->event);
	vector__free(&comparison->usual_periods[BEFORE]);
	vector__free(&comparison->usual_periods[AFTER]);
	interner__exit(&comparison->names);
	vector__free(&comparison->functions);
	map__free(&comparison->tree);
}
