#include "tests/unit/unit.h"

#include "util/sampler/sizing.h"

struct plan {
	struct sampling_options options;
	struct evlist list;
	int_vector cpus;
	struct pmu core_types[2];
	struct strbuf remark;
};

static void plan__exit(struct plan *plan)
{
	evlist__exit(&plan->list);
	vector__free(&plan->cpus);
	array__for_each(pmu, plan->core_types)
		vector__free(&pmu->cpus);
	strbuf__exit(&plan->remark);
}

/* As `record -g` has it before sizing. */
static struct evsel *add_event(struct plan *plan)
{
	struct evsel *evsel = evlist__add(&plan->list, PERF_TYPE_HARDWARE, 0, "cycles");

	plan->options.stacks.method = STACKS_UNWOUND;
	evsel->attr.freq = true;
	evsel->attr.sample_freq = plan->options.frequency ?: 999;
	evsel->attr.sample_stack_user = LARGEST_STACK;
	return evsel;
}

static void size(struct plan *plan, int nr_cpus, size_t lockable)
{
	struct sizing sizing = { .options = &plan->options,
				 .list = &plan->list,
				 .cpus = &plan->cpus,
				 .largest_ring = 32 * MIB };

	for (int cpu = 0; cpu < nr_cpus; cpu++)
		vector__push(&plan->cpus, cpu);

	size_t wanted = sizing__plan(&sizing);

	sizing__fit(&sizing, MIN(wanted, lockable), &plan->remark);
}

static void check(struct plan *plan, u64 frequency, u32 copy, const char *remark)
{
	vector__for_each(evsel, &plan->list) {
		assert_int_equal((*evsel)->attr.sample_freq, frequency);
		assert_int_equal((*evsel)->attr.sample_stack_user, copy);
	}
	if (remark)
		assert_non_null(strstr(strbuf__str(&plan->remark), remark));
	else
		assert_string_equal(strbuf__str(&plan->remark), "");
}

static void events_that_share_a_small_ring_keep_their_depth(void **state)
{
	SCOPED(plan) plan = { 0 };

	add_event(&plan);
	add_event(&plan);
	size(&plan, 32, 512 * KIB);
	check(&plan, 131, LARGEST_STACK, "`ulimit -l ");
}

static void a_rate_that_was_asked_for_is_kept(void **state)
{
	SCOPED(plan) plan = { .options.frequency = 1067 };

	add_event(&plan);
	size(&plan, 1024, 512 * KIB);
	check(&plan, 1067, 16 * KIB, "copying only 16 KB");
}

static void the_rates_of_two_types_of_core_do_not_add_up(void **state)
{
	SCOPED(plan) plan = { 0 };

	for (int type = 0; type < 2; type++) {
		vector__push(&plan.core_types[type].cpus, type);
		add_event(&plan)->pmu = &plan.core_types[type];
	}
	size(&plan, 2, 2 * MIB);
	check(&plan, 999, LARGEST_STACK, NULL);
}

static void the_total_rate_stays_within_what_can_be_finished(void **state)
{
	SCOPED(plan) most = { 0 };
	SCOPED(plan) too_many = { 0 };

	add_event(&most);
	size(&most, 256, 2 * MIB);
	check(&most, 999, LARGEST_STACK, NULL);
	add_event(&too_many);
	size(&too_many, 512, 2 * MIB);
	check(&too_many, 499, LARGEST_STACK, "to keep up with 512 CPUs");
}

RUN_TESTS(TEST(events_that_share_a_small_ring_keep_their_depth),
	  TEST(a_rate_that_was_asked_for_is_kept),
	  TEST(the_rates_of_two_types_of_core_do_not_add_up),
	  TEST(the_total_rate_stays_within_what_can_be_finished))
