/* The statistics of prof diff, on made-up counts. */
#include "unit.h"

#include "util/hist/comparison.h"

enum {
	NR_TRIALS = 40,
	NR_FUNCTIONS = 200,
	PERIOD = 250000
};

/* Function i has 5000 / (i + 1) samples in a run, before noise and changes. */
struct experiment {
	size_t nr_runs;	       /* a side */
	double machine_noise;  /* shared by the functions of a run */
	double function_noise; /* each function's own, beyond that of sampling */
	double hottest_change, shared_change;
	bool never_scales;
	bool has_uneven_periods; /* three samples in four are from the ramp at a task's start */
};

struct outcome {
	unsigned int hottest_grew, others_changed, all_grew, any_changed, scaled;
};

static double uniform(void)
{
	return ((double)random() + 0.5) / ((double)RAND_MAX + 1);
}

static double normal(void)
{
	double radius = sqrt(-2 * log(uniform()));

	return radius * cos(2 * M_PI * uniform());
}

static u64 poisson(double mean)
{
	u64 count = 0;

	if (mean > 100)
		return (u64)lround(mean + sqrt(mean) * normal());
	while ((mean += log(uniform())) > 0)
		count++;
	return count;
}

static struct cost cost_of(u64 samples, u64 period)
{
	return (struct cost){ .weight = { .samples = samples, .period = samples * period },
			      .squares = (double)(samples * period * period) };
}

static void add_run(struct comparison *comparison, const struct experiment *experiment,
		    enum side side)
{
	double slowness = exp(experiment->machine_noise * normal());
	struct cost weights[NR_FUNCTIONS], all = { 0 };

	for (int i = 0; i < NR_FUNCTIONS; i++) {
		double change = experiment->shared_change + (i ? 0 : experiment->hottest_change);
		u64 samples =
			poisson(5000.0 / (i + 1) * slowness * (side == AFTER ? 1 + change : 1) *
				exp(experiment->function_noise * normal()));

		weights[i] = cost_of(samples, PERIOD);
		if (experiment->has_uneven_periods)
			cost__add(&weights[i], cost_of(poisson(15000.0 / (i + 1)), PERIOD / 1000));
		cost__add(&all, weights[i]);
	}
	comparison__add_run(comparison, side, all,
			    (double)all.weight.period / (double)all.weight.samples);
	for (int i = 0; i < NR_FUNCTIONS; i++) {
		AUTO_FREE char *name = format_new("%d", i);

		comparison__add_function(comparison, name, weights[i], weights[i]);
	}
}

static bool has_grown(const struct compared *compared)
{
	return compared__has_changed(compared) && change__delta(&compared->self) > 0;
}

static void run_trial(const struct experiment *experiment, struct outcome *outcome)
{
	SCOPED(comparison) comparison = { .never_scales = experiment->never_scales };
	bool hottest_changed = false, others_changed = false;

	for (size_t run = 0; run < 2 * experiment->nr_runs; run++)
		add_run(&comparison, experiment, run % 2 ? AFTER : BEFORE);
	comparison__conclude(&comparison);
	vector__for_each(function, &comparison.functions) {
		bool is_hottest = strcmp(function->name, "0") == 0;

		*(is_hottest ? &hottest_changed : &others_changed) |=
			compared__has_changed(function);
		outcome->hottest_grew += is_hottest && has_grown(function);
	}
	outcome->others_changed += others_changed;
	outcome->all_grew += has_grown(&comparison.all);
	outcome->any_changed +=
		hottest_changed || others_changed || compared__has_changed(&comparison.all);
	outcome->scaled += comparison.speed_spread > 0;
}

static struct outcome outcome_of(struct experiment experiment)
{
	struct outcome outcome = { 0 };

	for (int trial = 0; trial < NR_TRIALS; trial++)
		run_trial(&experiment, &outcome);
	return outcome;
}

static const struct experiment machines[] = {
	{ .nr_runs = 1 },
	{ .nr_runs = 1, .has_uneven_periods = true },
	{ .nr_runs = 5 },
	{ .nr_runs = 5, .function_noise = 0.02 },
	{ .nr_runs = 5, .function_noise = 0.02, .machine_noise = 0.05 },
	{ .nr_runs = 5, .function_noise = 0.02, .machine_noise = 0.25 },
};

static void an_unchanged_program_raises_few_alarms(void **state)
{
	array__for_each(machine, machines)
		assert_in_range(outcome_of(*machine).any_changed, 0, 2);
}

static void a_slower_function_is_caught_and_no_other_is_blamed(void **state)
{
	array__for_each(machine, machines) {
		struct experiment experiment = *machine;

		experiment.hottest_change = 0.2;

		struct outcome outcome = outcome_of(experiment);

		assert_in_range(outcome.hottest_grew, 36, NR_TRIALS);
		assert_in_range(outcome.others_changed, 0, 2);
	}
}

static void a_faster_function_does_not_make_the_others_look_slower(void **state)
{
	struct outcome outcome = outcome_of(
		(struct experiment){ .nr_runs = 5, .machine_noise = 0.25, .hottest_change = -0.9 });

	assert_in_range(outcome.scaled, 36, NR_TRIALS);
	assert_in_range(outcome.others_changed, 0, 2);
}

static void a_change_in_everything_is_not_scaled_away(void **state)
{
	struct outcome outcome = outcome_of(
		(struct experiment){ .nr_runs = 5, .machine_noise = 0.05, .shared_change = 0.5 });

	assert_int_equal(outcome.scaled, 0);
	assert_in_range(outcome.all_grew, 36, NR_TRIALS);
	assert_in_range(outcome.hottest_grew, 36, NR_TRIALS);
}

static void unscaled_margins_take_in_the_machines_noise(void **state)
{
	struct outcome outcome = outcome_of(
		(struct experiment){ .nr_runs = 5, .machine_noise = 0.25, .never_scales = true });

	assert_int_equal(outcome.scaled, 0);
	assert_in_range(outcome.any_changed, 0, 2);
}

static void critical_values_are_those_of_the_tables(void **state)
{
	assert_float_equal(statistics__critical_value(0.05, 0), 1.960, 0.001);
	assert_float_equal(statistics__critical_value(0.05, 1), 12.706, 0.001);
	assert_float_equal(statistics__critical_value(0.01, 4), 4.604, 0.001);
	assert_float_equal(statistics__critical_value(0.001, 9), 4.781, 0.001);
	assert_float_equal(statistics__critical_value(0.01, 120), 2.617, 0.001);
}

RUN_TESTS(TEST(an_unchanged_program_raises_few_alarms),
	  TEST(a_slower_function_is_caught_and_no_other_is_blamed),
	  TEST(a_faster_function_does_not_make_the_others_look_slower),
	  TEST(a_change_in_everything_is_not_scaled_away),
	  TEST(unscaled_margins_take_in_the_machines_noise),
	  TEST(critical_values_are_those_of_the_tables))
