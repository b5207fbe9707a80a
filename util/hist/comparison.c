#include "util/hist/comparison.h"

#include "util/data/heap.h"

#define KEY_DIVIDER " / "
/* A function that grew by less than this part of the whole is no regression. */
#define SMALLEST_REGRESSION_PERCENT 0.5

/*
 * Estimating the machine's speed takes this many hot functions, with this many samples in each run.
 */
enum {
	FEWEST_REFERENCES = 3,
	FEWEST_REFERENCE_SAMPLES = 100
};

/* Modifiers may differ: "cpu-clock" is "cpu-clock:ppp". */
static bool is_same_event(const char *a, const char *b)
{
	return text__equal(a, b) ||
	       (strcspn(a, ":") == strcspn(b, ":") && strncmp(a, b, strcspn(a, ":")) == 0 &&
		strspn(strchrnul(a, ':'), ":ukpPH") == strlen(strchrnul(a, ':')));
}

/*
 * The table with exactly that name, or else the first that differs only in modifiers. NULL matches
 * any.
 */
static const struct hists *find_event(const struct hist_set *set, const char *wanted)
{
	const struct hists *found = NULL;

	vector__for_each(hists, &set->tables) {
		/* A view of the heap that is empty, as when nothing leaks, can be compared. */
		if (!hists->all.samples && !hists->info->heap.view)
			continue;
		if (!wanted || text__equal(hists->info->name, wanted))
			return hists;
		if (!found && is_same_event(hists->info->name, wanted))
			found = hists;
	}
	return found;
}

struct error *comparison__choose_table(struct comparison *comparison, const struct hist_set *set,
				       const char *event, const struct hists **hists)
{
	const char *wanted = comparison->event ?: event;

	*hists = find_event(set, wanted);
	if (!*hists)
		return wanted ? error__new("it has no samples of the event '%s'", wanted)
			      : error__new("it has no samples");
	if (!comparison->event) {
		comparison->event = xstrdup((*hists)->info->name);
		comparison->counts_time = hists__count_time(*hists);
		comparison->counts_bytes = hists__count_bytes(*hists);
		comparison->is_of_heap = (*hists)->info->heap.view;
	}
	return NULL;
}

void comparison__add_run(struct comparison *comparison, enum side side, struct cost all,
			 double usual_period)
{
	comparison->nr_runs[side]++;
	vector__push(&comparison->runs,
		     { .side = side, .all = all, .usual_period = usual_period, .scale = 1 });
}

void comparison__add_function(struct comparison *comparison, const char *name, struct cost self,
			      struct cost total)
{
	struct compared_run *run = vector__last(&comparison->runs);
	u32 id = interner__add_str(&comparison->names, name);

	vector__resize(&run->functions, MAX(run->functions.count, id + 1));
	run->functions.data[id] =
		(struct run_costs){ .of_kind = { [SELF_COST] = self, [TOTAL_COST] = total } };
}

static void add_paths(struct comparison *comparison, enum side side, const struct hist_set *set,
		      const struct hists *hists)
{
	const struct sort_key *key = sort_key__named("name");
	struct key_source source = { .names = set->names, .strings = &comparison->names };
	AUTO_VECTOR u32_vector name_of_site = { 0 };

	for (u32 site = 0; site < set->names->sites.count; site++)
		vector__push(&name_of_site, (u32)key->value(&source, NULL, site));
	strbuf__exit(&source.scratch);
	vector__for_each(trace, &hists->traces) {
		if (!filter__wants_function(set->options->paths.filter,
					    names__function_at(set->names, trace->key.own_site)))
			continue;
		comparison->tree_total[side] += trace->value.period;
		stack_tree__add(&comparison->tree, hist_set__path(set, &trace->key), &name_of_site);
		vector__resize(&comparison->periods, comparison->tree.nodes.count);
		vector__for_each(node, &comparison->tree.last)
			comparison->periods.data[*node].total[side] += trace->value.period;
	}
}

static void name_row(const struct hist_set *set, u32 row, struct strbuf *name)
{
	name->count = 0;
	for (size_t position = 0; position < set->options->keys.count; position++) {
		strbuf__puts(name, position ? KEY_DIVIDER : "");
		hist_set__format(set, row, position, name);
	}
}

/* A large allocation is sure to be sampled, so the heap's variance is less than its squares. */
static unsigned __int128 square_of(const struct sample_view *view)
{
	return view->heap ? (unsigned __int128)MIN(view->heap->variance[view->heap_unit], 0x1p100)
			  : (unsigned __int128)view->sample->period * view->sample->period;
}

/* A square is summed in two halves, which neither overflow nor depend on the order of samples. */
static u64 extract_low_square(const struct sample_view *view)
{
	return (u32)square_of(view);
}

static u64 extract_high_square(const struct sample_view *view)
{
	return (u64)MIN(square_of(view) >> 32, UINT64_MAX);
}

static const struct sort_key square_keys[][2] = {
	[SELF_COST] = { { .measure = MEASURE_SUM, .extract = extract_low_square },
			{ .measure = MEASURE_SUM, .extract = extract_high_square } },
	[TOTAL_COST] = { { .measure = MEASURE_SUM,
			   .extract = extract_low_square,
			   .covers_callees = true },
			 { .measure = MEASURE_SUM,
			   .extract = extract_high_square,
			   .covers_callees = true } },
};

void comparison__ask(sort_keys *measures)
{
	array__for_each(halves, square_keys)
		array__for_each(half, *halves)
			sort_keys__add(measures, half);
}

static struct cost cost_of(const struct hists *hists, u32 row, enum cost_kind kind)
{
	const struct row_weights *weights = &hists->rows.data[row];

	return (struct cost){
		.weight = kind == SELF_COST ? weights->self : weights->total,
		.squares = (double)hists__measure(hists, row, &square_keys[kind][0]) +
			   ldexp((double)hists__measure(hists, row, &square_keys[kind][1]), 32),
	};
}

void comparison__add(struct comparison *comparison, enum side side, const struct hist_set *set,
		     const struct hists *hists)
{
	SCOPED(strbuf) name = { 0 };
	struct cost all = { .weight = hists->shown };

	comparison->has_stacks =
		set->options->children && (comparison->has_stacks || !comparison->runs.count);
	comparison->title.count = 0;
	vector__for_each(key, &set->options->keys)
		strbuf__join(&comparison->title, KEY_DIVIDER, (*key)->title);
	for (u32 row = 0; row < hists->rows.count; row++)
		all.squares += cost_of(hists, row, SELF_COST).squares;
	comparison__add_run(comparison, side, all,
			    hists__count_bytes(hists)
				    ? (double)event__heap_interval(hists->info->event)
				    : (double)hists->all.period /
					      (double)MAX(hists->all.samples, 1));
	for (u32 row = 0; row < hists->rows.count; row++) {
		if (!hists->rows.data[row].total.samples)
			continue;
		name_row(set, row, &name);
		comparison__add_function(comparison, strbuf__str(&name),
					 cost_of(hists, row, SELF_COST),
					 cost_of(hists, row, TOTAL_COST));
	}
	if (comparison->keeps_tree)
		add_paths(comparison, side, set, hists);
}

struct sides {
	struct measurements of[2];
};

static void measure(struct sides *sides, const struct compared_run *run, struct cost cost)
{
	measurements__add(&sides->of[run->side], cost, run->usual_period, run->scale);
}

static struct sides measure_function(const struct comparison *comparison, u32 id,
				     enum cost_kind kind)
{
	struct sides sides = { 0 };

	vector__for_each(run, &comparison->runs)
		measure(&sides, run, run->functions.data[id].of_kind[kind]);
	return sides;
}

static struct change estimate(const struct sides *sides, double chance)
{
	return change__estimate(&sides->of[BEFORE], &sides->of[AFTER], chance);
}

static struct change estimate_all(const struct comparison *comparison, double chance)
{
	struct sides sides = { 0 };

	vector__for_each(run, &comparison->runs)
		measure(&sides, run, run->all);
	return estimate(&sides, chance);
}

/* A function that is hot enough to serve as a reference for the machine's speed. */
struct reference {
	u32 function;
	double ratio; /* of its cost after to that before */
};

typedef VECTOR(struct reference) reference_vector;

static int compare_references(const void *first, const void *second, void *context)
{
	const struct reference *a = first, *b = second;

	return COMPARE(a->ratio, b->ratio) ?: COMPARE(a->function, b->function);
}

static void list_references(const struct comparison *comparison, reference_vector *references)
{
	for (u32 id = 0; id < comparison->names.items.count; id++) {
		bool is_hot = true;

		vector__for_each(run, &comparison->runs) {
			struct weight self = run->functions.data[id].of_kind[SELF_COST].weight;

			is_hot &= self.samples >= FEWEST_REFERENCE_SAMPLES && self.period;
		}
		if (!is_hot)
			continue;

		struct sides sides = measure_function(comparison, id, SELF_COST);

		vector__push(references, { .function = id,
					   .ratio = sides.of[AFTER].periods.mean /
						    sides.of[BEFORE].periods.mean });
	}
	vector__sort(references, compare_references, NULL);
}

/* The cost of the middle half of the references. Those that really changed lie at the ends. */
static struct cost typical_cost(const struct compared_run *run, const reference_vector *references)
{
	size_t trimmed = (references->count + 3) / 4;
	struct cost sum = { 0 };

	for (size_t i = trimmed; i < references->count - trimmed; i++)
		cost__add(&sum,
			  run->functions.data[references->data[i].function].of_kind[SELF_COST]);
	return sum;
}

/*
 * A busy neighbour or a lower clock slows all of a run's functions at once, often by more than the
 * change that is looked for. Scaling each run by its typical functions takes that noise out.
 */
static void scale_runs(struct comparison *comparison)
{
	AUTO_VECTOR reference_vector references = { 0 };
	struct sides typical = { 0 };
	struct series all_runs = { 0 };

	list_references(comparison, &references);
	if (references.count < FEWEST_REFERENCES)
		return;
	vector__for_each(run, &comparison->runs) {
		struct cost cost = typical_cost(run, &references);

		measure(&typical, run, cost);
		series__add(&all_runs, (double)cost.weight.period);
	}

	struct change shared = estimate(&typical, FALSE_ALARM_CHANCE);

	if (change__is_significant(&shared) ||
	    !(measurements__drift(&typical.of[BEFORE]) || measurements__drift(&typical.of[AFTER])))
		return;
	vector__for_each(run, &comparison->runs)
		run->scale = all_runs.mean / (double)typical_cost(run, &references).weight.period;
	comparison->speed_spread = sqrt(series__variance(&all_runs)) / all_runs.mean;
}

/* A caller that changed only through its callees ranks by its total, not by its noisy self. */
static double own_change(const struct compared *function)
{
	bool is_noise = compared__has_changed(function) && !change__is_significant(&function->self);

	return is_noise ? 0 : fabs(change__delta(&function->self));
}

static int compare_changes(const void *first, const void *second, void *context)
{
	const struct compared *a = first, *b = second;
	int order = COMPARE(own_change(b), own_change(a));

	order = order ?: COMPARE(fabs(change__delta(&b->total)), fabs(change__delta(&a->total)));
	return order ?: strcmp(a->name, b->name);
}

static double part_of(const struct sides *sides, u64 all_samples)
{
	return (double)MAX(sides->of[BEFORE].samples + sides->of[AFTER].samples, 1) /
	       (double)all_samples;
}

/*
 * The chance of a false alarm is split among the functions in proportion to their samples (a
 * weighted Bonferroni correction), so that cold functions hardly widen a hot one's margin.
 */
static void estimate_functions(struct comparison *comparison, double for_selves, double for_totals)
{
	u64 samples[2] = { 1, 1 };

	vector__for_each(run, &comparison->runs)
		vector__for_each(costs, &run->functions)
			for (enum cost_kind kind = SELF_COST; kind <= TOTAL_COST; kind++)
				samples[kind] += costs->of_kind[kind].weight.samples;
	for (u32 id = 0; id < comparison->names.items.count; id++) {
		struct sides self = measure_function(comparison, id, SELF_COST),
			     total = measure_function(comparison, id, TOTAL_COST);
		struct compared function = {
			.name = interner__str(&comparison->names, id),
			.is_in = { [BEFORE] = total.of[BEFORE].samples,
				   [AFTER] = total.of[AFTER].samples },
			.self = estimate(&self, for_selves * part_of(&self, samples[SELF_COST])),
		};

		function.total =
			comparison->has_stacks
				? estimate(&total,
					   for_totals * part_of(&total, samples[TOTAL_COST]))
				: function.self;
		if (function.is_in[BEFORE] || function.is_in[AFTER])
			vector__push(&comparison->functions, function);
	}
	vector__sort(&comparison->functions, compare_changes, NULL);
}

void comparison__conclude(struct comparison *comparison)
{
	const double for_all = 0.1 * FALSE_ALARM_CHANCE,
		     for_totals = comparison->has_stacks ? 0.2 * FALSE_ALARM_CHANCE : 0;
	struct change all = estimate_all(comparison, for_all);

	vector__for_each(run, &comparison->runs)
		vector__resize(&run->functions, comparison->names.items.count);
	if (!comparison->never_scales && !comparison->is_of_heap &&
	    MIN(comparison->nr_runs[BEFORE], comparison->nr_runs[AFTER]) > 1)
		scale_runs(comparison);
	comparison->all = (struct compared){
		.name = "[total]", .is_in = { true, true }, .self = all, .total = all
	};
	comparison->whole = estimate_all(comparison, for_all);
	estimate_functions(comparison, FALSE_ALARM_CHANCE - for_all - for_totals, for_totals);
}

static bool is_regression(const struct comparison *comparison, const struct change *change,
			  double above_percent)
{
	double growth = 100 * change__delta(change);

	return change__is_significant(change) && growth > above_percent * change->before &&
	       growth >= SMALLEST_REGRESSION_PERCENT * comparison->all.self.before;
}

const struct compared *comparison__find_regression(const struct comparison *comparison,
						   double above_percent)
{
	vector__for_each(function, &comparison->functions)
		if (is_regression(comparison, &function->self, above_percent) ||
		    is_regression(comparison, &function->total, above_percent))
			return function;
	return is_regression(comparison, &comparison->all.self, above_percent) ? &comparison->all
									       : NULL;
}

void comparison__exit(struct comparison *comparison)
{
	free(comparison->event);
	strbuf__exit(&comparison->title);
	vector__for_each(run, &comparison->runs)
		vector__free(&run->functions);
	vector__free(&comparison->runs);
	interner__exit(&comparison->names);
	vector__free(&comparison->functions);
	stack_tree__exit(&comparison->tree);
	vector__free(&comparison->periods);
}
