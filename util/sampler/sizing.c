#include "util/sampler/sizing.h"

#include "util/data/syscall.h"
#include "util/event/rings.h"

enum {
	/* A ring should hold this many milliseconds of samples, to outlast a wait for the CPU. */
	RING_MS = 30,
	USUAL_SAMPLES_HELD = 32,
	FEWEST_SAMPLES_HELD = 4,
	/* They come in bursts, so their copies are small. A deeper stack comes as a reading. */
	SYSCALLS_HELD = 4096,
	MOST_EXPECTED_RATE = 25000,
	SMALLEST_UNWOUND_STACK = 8 * KIB,
	/* The samples a second, of all CPUs together, that prof can finish. */
	MOST_WITH_STACK_COPIES = 256 * 1000,
	MOST_WITHOUT = 256 * 4000,
	LOWEST_FREQUENCY = 31,
};

#define PLAIN_RING (256 * KIB)
#define BUSY_RING (4 * MIB) /* for records that come as fast as things happen */

static bool takes_samples(const struct evsel *evsel)
{
	return evsel->attr.sample_period && !evsel->is_tracker;
}

static bool has_default_rate(const struct sizing *sizing, const struct evsel *evsel)
{
	return evsel->attr.freq && !evsel->has_own_period && !sizing->options->frequency;
}

/* A guess where only a period is known: most events that get sampled count about 1e9 a second. */
static u64 rate_of(const struct perf_event_attr *attr)
{
	return attr->freq ? attr->sample_freq
			  : MIN(NSEC_PER_SEC / attr->sample_period, MOST_EXPECTED_RATE);
}

/* Such samples are small beside the others. */
static bool is_stackless_helper(const struct evsel *evsel)
{
	return evsel->is_internal && evsel->stacks == OWN_NO_STACKS;
}

/* On the busiest CPU. Where there are several types of core, each runs only its own events. */
static u64 samples_per_second(const struct sizing *sizing)
{
	u64 highest = 1;

	vector__for_each(cpu, sizing->cpus) {
		u64 rate = 0;

		vector__for_each(evsel, sizing->list) {
			const struct pmu *pmu = (*evsel)->pmu;

			if (takes_samples(*evsel) && !is_stackless_helper(*evsel) &&
			    (!pmu || !pmu->cpus.count || number__in_list(&pmu->cpus, *cpu)))
				rate += rate_of(&(*evsel)->attr);
		}
		highest = MAX(highest, rate);
	}
	return highest;
}

static bool has_event(const struct sizing *sizing, const char *name)
{
	vector__for_each(evsel, sizing->list)
		if (text__equal((*evsel)->name, name))
			return true;
	return false;
}

static u64 samples_to_hold(const struct sizing *sizing, u64 fewest)
{
	if (has_event(sizing, SYSCALLS_EVENT))
		return SYSCALLS_HELD;
	return MAX(samples_per_second(sizing) * RING_MS / 1000, fewest);
}

static u32 largest_copy(const struct evlist *list)
{
	u32 size = 0;

	vector__for_each(evsel, list)
		if (!is_stackless_helper(*evsel))
			size = MAX(size, (*evsel)->attr.sample_stack_user);
	return size;
}

static bool may_lower_rate(const struct sizing *sizing)
{
	vector__for_each(evsel, sizing->list)
		if (takes_samples(*evsel) && !has_default_rate(sizing, *evsel))
			return false;
	return true;
}

/* A prime rate keeps out of step with timers. */
static u64 prime_up_to(u64 number)
{
	for (u64 divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return prime_up_to(number - 1);
	return number;
}

/* Returns whether the rate on a CPU was above `most`, and could be lowered. */
static bool limit_rate(const struct sizing *sizing, u64 most)
{
	u64 rate = samples_per_second(sizing);

	if (rate <= most || !may_lower_rate(sizing))
		return false;
	vector__for_each(evsel, sizing->list) {
		struct perf_event_attr *attr = &(*evsel)->attr;
		u64 lower = prime_up_to(MAX(attr->sample_freq * most / rate, LOWEST_FREQUENCY));

		if (takes_samples(*evsel))
			attr->sample_freq = MIN(attr->sample_freq, lower);
	}
	return true;
}

static bool is_busy(const struct sizing *sizing)
{
	vector__for_each(evsel, sizing->list)
		if (takes_samples(*evsel) && !(*evsel)->attr.freq &&
		    !attr__is_clock(&(*evsel)->attr))
			return true;
	return sizing->options->context_switches || sizing->options->off_cpu;
}

static size_t ring_for(u64 bytes)
{
	size_t ring = (size_t)getpagesize();

	while (ring < bytes)
		ring *= 2;
	return ring;
}

static size_t choose_ring(const struct sizing *sizing)
{
	const struct sampling_options *options = sizing->options;
	u64 sample_size = largest_copy(sizing->list)
				  ?: options->stacks.method || options->branch_filter ? KIB
										      : 128;
	u64 wanted = MAX(2 * samples_to_hold(sizing, USUAL_SAMPLES_HELD) * sample_size,
			 is_busy(sizing) ? BUSY_RING : PLAIN_RING);

	if (has_event(sizing, SYSCALLS_EVENT) || has_event(sizing, SYSCALL_EXIT_EVENT))
		wanted = sizing->largest_ring;
	return ring_for(options->ring_size ?: MIN(wanted, sizing->largest_ring));
}

size_t sizing__plan(struct sizing *sizing)
{
	u64 most = largest_copy(sizing->list) ? MOST_WITH_STACK_COPIES : MOST_WITHOUT;

	sizing->has_too_many_cpus = limit_rate(sizing, most / MAX(sizing->cpus->count, 1));
	return choose_ring(sizing);
}

/* Returns whether the default copy was too large for the ring. */
static bool limit_copy(const struct sizing *sizing, size_t ring)
{
	const struct stack_options *stacks = &sizing->options->stacks;
	u64 most = MAX(ring / samples_to_hold(sizing, FEWEST_SAMPLES_HELD), SMALLEST_UNWOUND_STACK);

	if (stacks->method != STACKS_UNWOUND || stacks->size || largest_copy(sizing->list) <= most)
		return false;
	vector__for_each(evsel, sizing->list)
		if ((*evsel)->attr.sample_stack_user > most)
			(*evsel)->attr.sample_stack_user = (u32)(most - most % sizeof(u64));
	return true;
}

static void add_remedy(const struct sizing *sizing, size_t needed_ring, struct strbuf *remark)
{
	if (sizing->options->ring_size || needed_ring > sizing->largest_ring)
		strbuf__printf(remark, ": -m %zuK lifts that", needed_ring / KIB);
	else
		strbuf__printf(remark,
			       ", as locked memory is short: `ulimit -l %" PRIu64 "` lifts that",
			       rings__memory_to_lock(needed_ring) / KIB);
}

void sizing__fit(const struct sizing *sizing, size_t ring, struct strbuf *remark)
{
	u32 copy = largest_copy(sizing->list);
	size_t needed_ring = ring_for(samples_to_hold(sizing, FEWEST_SAMPLES_HELD) * copy);
	bool is_slower = ring < needed_ring && copy && !sizing->options->ring_size &&
			 limit_rate(sizing, ring / copy * 1000 / RING_MS);
	bool is_shallower = limit_copy(sizing, ring);
	u64 frequency = sizing->list->data[0]->attr.sample_freq;

	/* No ring would do for events that come as fast as things happen. */
	if (is_shallower && needed_ring > sizing->largest_ring && is_busy(sizing))
		return;
	if (is_shallower)
		strbuf__printf(remark, "copying only %zu KB of each stack",
			       largest_copy(sizing->list) / KIB);
	else if (is_slower)
		strbuf__printf(remark,
			       "sampling at only %" PRIu64 " Hz to keep %zu KB of each stack",
			       frequency, howmany(copy, KIB));
	if (is_shallower || is_slower)
		add_remedy(sizing, needed_ring, remark);
	else if (sizing->has_too_many_cpus)
		strbuf__printf(remark,
			       "sampling at %" PRIu64
			       " Hz, to keep up with %zu CPUs: -F sets another rate",
			       frequency, sizing->cpus->count);
}
