#include "util/sampler/sampler.h"

/* The best first. */
static const struct sampler_type *const all_types[] = { &perf_sampler_type, &ptrace_sampler_type };

static enum sampler_capability needs_of_event(const struct perf_event_attr *attr)
{
	return (attr__is_cycles(attr) || attr__is_clock(attr) ? 0 : SAMPLES_ANY_EVENT) |
	       (attr->exclude_user ? SAMPLES_KERNEL : 0);
}

static enum sampler_capability needs_of(const struct sampler_setup *setup)
{
	const struct sampling_options *options = setup->options;
	const struct target *target = &setup->run->target;
	const struct {
		bool is_asked;
		enum sampler_capability capability;
	} requests[] = {
		{ options->branch_filter, SAMPLES_BRANCHES },
		{ options->stacks.method == STACKS_BRANCH_RECORDS, SAMPLES_BRANCHES },
		{ options->per_thread_counts || options->no_samples, COUNTS_THREADS },
		{ options->addresses || options->physical_addresses || options->weights,
		  SAMPLES_ADDRESSES },
		{ options->context_switches || options->off_cpu, SEES_SWITCHES },
		{ options->levels.kernel_only, SAMPLES_KERNEL },
		{ target->is_cpu_wide || target->options->cpus.count, WATCHES_CPUS },
		{ target->options->user, WATCHES_USERS },
	};
	enum sampler_capability needs = 0;

	array__for_each(request, requests)
		needs |= request->is_asked ? request->capability : 0;
	vector__for_each(evsel, setup->events)
		needs |= needs_of_event(&(*evsel)->attr);
	return needs;
}

struct error *sampler__open(const struct sampler_setup *setup, struct sampler **opened)
{
	enum sampler_capability needs = needs_of(setup);

	array__for_each(type, all_types)
		if (!(needs & ~(*type)->capabilities) && (*type)->is_available())
			return (*type)->open(setup, opened);

	/* The best one's failure says what is in the way. */
	struct error *error = all_types[0]->open(setup, opened);
	AUTO_FREE char *remedy = error ? TAKE(error->remedy) : NULL;

	return error__remedy(error,
			     "%s%sThe CPU time of a command or of -p PID can be sampled as it is.",
			     remedy ?: "", remedy ? " " : "");
}
