#include "util/stat/runs.h"

#include "util/base/clock.h"

static void count_intervals(const struct stat_plan *plan, struct counting *counting,
			    struct counts *totals)
{
	struct run *run = counting->run;
	u64 previous_ns = run->started_ns;

	for (u64 i = 0; !run->should_stop && i < (plan->most_intervals ?: UINT64_MAX); i++) {
		u64 deadline_ns = run->started_ns + (i + 1) * plan->interval_ms * NSEC_PER_MSEC;
		SCOPED(counts) counts = { 0 };
		SCOPED(stat_results) results = { 0 };

		while (run__wait(run, deadline_ns) && clock__now_ns() < deadline_ns)
			;

		u64 now_ns = clock__now_ns();

		counting__read(counting, &counts);
		counts__add(totals, &counts);
		stat_results__add(&results, counting, &counts,
				  (struct run_times){ .elapsed_ns = now_ns - previous_ns });
		plan->show_interval(plan->context, &results, now_ns - run->started_ns, i == 0);
		previous_ns = now_ns;
	}
}

static struct error *count_one_run(const struct stat_plan *plan, struct counting *counting,
				   struct stat_results *results)
{
	struct run *run = counting->run;
	const struct rusage *usage = &run->workload.usage;
	SCOPED(counts) counts = { 0 }, of_intervals = { 0 };

	TRY(counting__start(counting));
	if (plan->interval_ms)
		count_intervals(plan, counting, &of_intervals);
	while (!plan->interval_ms && run__wait(run, UINT64_MAX))
		;

	u64 elapsed_ns = clock__now_ns() - run->started_ns;

	counting__stop(counting, &counts);
	workload__finish(&run->workload, &run->signals);
	stat_results__add(results, counting, plan->interval_ms ? &of_intervals : &counts,
			  (struct run_times){ .elapsed_ns = elapsed_ns,
					      .user_ns = timeval__ns(usage->ru_utime),
					      .system_ns = timeval__ns(usage->ru_stime),
					      .has_usage = run->target.is_command });
	return NULL;
}

struct error *stat_plan__follow(const struct stat_plan *plan, struct counting *counting,
				struct stat_results *results, int *exit_status)
{
	struct run *run = counting->run;

	for (u64 i = 0; i < (plan->repeats ?: UINT64_MAX) && !run->workload.was_signalled; i++) {
		if (plan->before)
			TRY(error__prefix(run__shell(run, plan->before), "--pre"));
		if (plan->syncs)
			sync();
		TRY(count_one_run(plan, counting, results));
		*exit_status = *exit_status ?: workload__exit_status(&run->workload);
		if (plan->after)
			TRY(error__prefix(run__shell(run, plan->after), "--post"));
	}
	return NULL;
}
