#include "util/sampler/sampler.h"

#include "util/base/clock.h"
#include "util/event/open.h"
#include "util/event/probe.h"
#include "util/event/rings.h"
#include "util/sampler/blocked.h"
#include "util/sampler/thread-totals.h"

/* Threads that start while the others are being opened are looked for this many times. */
enum {
	MOST_RESCANS = 4
};

struct perf_sampler {
	struct sampler base;
	struct sampler_setup setup;
	struct rings rings;
	struct thread_totals totals;
	struct blocked_threads blocked; /* has an event only with --off-cpu */
	bool polls_blocked;		/* the kernel may not give their stacks */
};

static struct perf_sampler *self_of(struct sampler *sampler)
{
	return (struct perf_sampler *)sampler;
}

static u64 now_ns(const struct perf_sampler *self)
{
	return clock__read_ns(self->setup.events->data[0]->attr.clockid);
}

/* Descriptors are switched one by one, so only the time in which all of them ran is kept. */
static void set_enabled(struct sampler *sampler, bool enabled)
{
	struct perf_sampler *self = self_of(sampler);
	struct rings *rings = &self->rings;

	if (!enabled && rings->paused_until_ns != UINT64_MAX) {
		rings->paused_from_ns = now_ns(self);
		rings->paused_until_ns = UINT64_MAX;
	}
	evlist__set_enabled(self->setup.events, enabled);
	evlist__set_enabled(&self->totals.counters, enabled);
	if (enabled && rings->paused_until_ns == UINT64_MAX)
		rings->paused_until_ns = now_ns(self);
}

static void drain(struct perf_sampler *self, struct strbuf *round)
{
	size_t start = round->count;

	rings__drain(&self->rings, &self->setup.header->events, round);
	if (self->polls_blocked)
		blocked_threads__observe(&self->blocked, &self->setup.header->events, round, start);
	thread_totals__drain(&self->totals, &self->setup.header->events, round, start);
}

static bool gather(struct sampler *sampler, u64 deadline_ns, struct strbuf *round)
{
	struct perf_sampler *self = self_of(sampler);
	bool goes_on;

	do {
		blocked_threads__read(&self->blocked, round);
		goes_on = run__wait(self->setup.run,
				    self->polls_blocked
					    ? MIN(deadline_ns, clock__now_ns() + BLOCKED_POLL_NS)
					    : deadline_ns);
		drain(self, round);
	} while (self->polls_blocked && goes_on && clock__now_ns() < deadline_ns &&
		 round->count < self->rings.data[0].size);
	return goes_on;
}

static u64 count_lost(const struct evlist *list)
{
	u64 lost = 0;

	vector__for_each(descriptor, &list->descriptors) {
		struct counter_value value = { 0 };

		descriptor__read(descriptor, list->data[descriptor->evsel], &value);
		lost += value.lost;
	}
	return lost;
}

/* The kernel reports a loss with the next record that fits, so the last must be asked for. */
static void finish(struct sampler *sampler, struct strbuf *round)
{
	struct perf_sampler *self = self_of(sampler);
	const struct event_table *events = &self->setup.header->events;

	set_enabled(sampler, false);
	drain(self, round);

	u64 lost = count_lost(self->setup.events) + count_lost(&self->totals.counters);
	u64 reported = self->rings.nr_lost + self->totals.rings.nr_lost;
	struct record_builder builder = { .out = round,
					  .event = events->data[0],
					  .trailer.time_ns = now_ns(self) };

	if (lost > reported)
		record_builder__add_lost(&builder, lost - reported);
	thread_totals__finish(&self->totals, events, lost || reported, round);
}

static void release(struct sampler *sampler)
{
	struct perf_sampler *self = self_of(sampler);

	evlist__close(self->setup.events);
	rings__exit(&self->rings);
	thread_totals__exit(&self->totals);
	blocked_threads__exit(&self->blocked);
	free(self);
}

static struct error *choose_events(const struct sampler_setup *setup)
{
	SCOPED(strbuf) changes = { 0 };
	bool cpu_wide = setup->run->target.is_cpu_wide;

	TRY(evlist__probe(setup->events, cpu_wide));
	TRY(evlist__drop_unsupported(setup->events, cpu_wide, &changes));
	if (changes.count && !setup->quiet)
		notice("%s", strbuf__str(&changes));
	return NULL;
}

/* With -s, each event has a copy that counts. */
static struct error *check_limit(const struct sampler_setup *setup)
{
	return events__check_limit(setup->events->count *
					   (setup->options->per_thread_counts ? 2 : 1),
				   &setup->run->target, ON_EACH_CPU);
}

/* With too many threads, samples whole CPUs and filters them, or else does without the tracker. */
static struct error *fit_into_limit(const struct sampler_setup *setup)
{
	struct evlist *list = setup->events;
	struct target *target = &setup->run->target;
	AUTO(error) *too_many = check_limit(setup);

	if (!too_many)
		return NULL;
	if (!setup->options->per_thread_counts && probe__may_watch_cpus()) {
		task_filter__keep_only(setup->filter, target);
		target->is_cpu_wide = true;
		vector__for_each(evsel, list)
			(*evsel)->attr.inherit = false;
		return NULL;
	}
	attr__take_over_tracking(&list->data[0]->attr, &(*vector__last(list))->attr);
	evlist__remove(list, list->count - 1);
	return check_limit(setup);
}

/*
 * A thread that starts meanwhile may or may not inherit the events, so it gets its own and the
 * filter drops what comes twice. Counts cannot be told apart like that.
 */
static struct error *open_late_threads(const struct sampler_setup *setup)
{
	struct target *target = &setup->run->target;

	for (int i = 0;
	     i < MOST_RESCANS && !target->is_cpu_wide && !setup->options->per_thread_counts; i++) {
		size_t nr_known = target->threads.count;

		target__find_new_threads(target);
		if (target->threads.count == nr_known)
			break;
		setup->filter->by_source = true;
		TRY(evlist__open(setup->events, target, ON_EACH_CPU, nr_known));
	}
	return NULL;
}

struct error *perf_sampler__open(const struct sampler_setup *setup, struct sampler **opened)
{
	static const struct sampler_operations operations = { set_enabled, gather, finish,
							      release };
	struct perf_sampler *self = NEW(struct perf_sampler);
	struct evlist *list = setup->events;
	size_t ring_size;

	*self = (struct perf_sampler){ { &operations }, *setup };
	*opened = &self->base;
	TRY(sampling__configure(setup->options, setup->run, list, &ring_size));
	TRY(choose_events(setup));
	TRY(fit_into_limit(setup));
	if (setup->options->per_thread_counts)
		TRY(thread_totals__open(&self->totals, list, setup->run));
	vector__for_each(evsel, list)
		(*evsel)->is_counted_elsewhere = setup->options->no_samples &&
						 setup->options->per_thread_counts &&
						 !(*evsel)->attr.task;
	TRY(rings__add_per_cpu(&self->rings, &list->data[0]->attr, ring_size,
			       !setup->options->ring_size));
	self->rings.paused_until_ns = run__starts_at_exec(setup->run) ? 0 : UINT64_MAX;
	TRY(evlist__open(list, &setup->run->target, ON_EACH_CPU, 0));
	if (!list->descriptors.count)
		return error__new("the target has exited");
	TRY(open_late_threads(setup));
	TRY(rings__attach(&self->rings, list));
	vector__for_each(ring, &self->rings)
		run__watch(setup->run, ring->fd);
	TRY(evlist__describe(list, setup->header));
	thread_totals__describe(&self->totals, &setup->header->events);
	self->polls_blocked = setup->options->off_cpu && !probe__may_watch_kernel();
	return setup->options->off_cpu
		       ? blocked_threads__init(&self->blocked, setup->header, &setup->run->target)
		       : NULL;
}
