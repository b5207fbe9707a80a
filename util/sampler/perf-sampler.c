#include "util/sampler/sampler.h"

#include "util/base/clock.h"
#include "util/event/open.h"
#include "util/event/rings.h"
#include "util/event/trial.h"
#include "util/sampler/extension.h"
#include "util/sampler/sizing.h"

/* Threads that start while the others are being opened are looked for this many times. */
enum {
	MOST_RESCANS = 4
};

static const struct extension_type *const all_extensions[] = {
	&wait_extension_type, &thread_totals_type, &blocked_threads_type, &short_tasks_type,
	&cpu_times_type,      &bpf_extension_type, &stops_type,		  &breakpoints_type
};

struct perf_sampler {
	struct sampler base;
	struct sampler_setup setup;
	struct rings rings, tracking_rings;
	extension_list extensions;
	u64 poll_ns;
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
	if (enabled && rings->paused_until_ns == UINT64_MAX)
		rings->paused_until_ns = now_ns(self);
	vector__for_each(extension, &self->extensions)
		if ((*extension)->type->set_enabled)
			(*extension)->type->set_enabled(*extension, enabled);
}

static void drain(struct perf_sampler *self, bool is_last, struct strbuf *round)
{
	const struct event_table *events = &self->setup.header->events;
	size_t start = round->count;

	self->base.drained_ns = now_ns(self);
	self->rings.shedding.level = self->base.shedding_level;
	rings__drain(&self->rings, events, round);
	/* After the samples, so that each comes with its maps. */
	rings__drain(&self->tracking_rings, events, round);
	if (is_last)
		rings__report_last_loss(self->rings.nr_lost + self->tracking_rings.nr_lost,
					self->setup.events, events, round);
	vector__for_each(extension, &self->extensions) {
		if ((*extension)->type->on_drain)
			(*extension)->type->on_drain(*extension, round, start);
		self->base.drained_ns -= (*extension)->late_ns;
	}
}

static bool gather(struct sampler *sampler, u64 deadline_ns, struct strbuf *round)
{
	struct perf_sampler *self = self_of(sampler);
	bool goes_on;

	/* The first round does not wait: an extension may have the start to record. */
	if (!sampler->drained_ns)
		drain(self, false, round);
	do {
		goes_on =
			run__wait(self->setup.run,
				  self->poll_ns ? MIN(deadline_ns, clock__now_ns() + self->poll_ns)
						: deadline_ns);
		drain(self, false, round);
	} while (self->poll_ns && goes_on && clock__now_ns() < deadline_ns &&
		 round->count < self->rings.data[0].size);
	return goes_on;
}

static void tell_of_shedding(u64 nr_shed)
{
	SCOPED(strbuf) count = { 0 };

	text__append_grouped(&count, nr_shed);
	if (nr_shed)
		hint("prof fell behind, so it shed %s samples at random and gave their weight to the rest: lower -F to keep all",
		     strbuf__str(&count));
}

static void finish(struct sampler *sampler, struct strbuf *round)
{
	struct perf_sampler *self = self_of(sampler);

	set_enabled(sampler, false);
	drain(self, true, round);
	vector__for_each(extension, &self->extensions)
		if ((*extension)->type->finish)
			(*extension)->type->finish(*extension, round);
	tell_of_shedding(self->rings.shedding.nr_shed);
}

static bool read_frames(struct sampler *sampler, s32 pid, const struct script_layout *layout)
{
	vector__for_each(extension, &self_of(sampler)->extensions)
		if ((*extension)->type->read_frames &&
		    (*extension)->type->read_frames(*extension, pid, layout))
			return true;
	return false;
}

static void read_deep_stack(struct sampler *sampler, s32 pid, s32 tid)
{
	vector__for_each(extension, &self_of(sampler)->extensions)
		if ((*extension)->type->read_deep_stack &&
		    (*extension)->type->read_deep_stack(*extension, pid, tid))
			return;
}

static void release(struct sampler *sampler)
{
	struct perf_sampler *self = self_of(sampler);

	evlist__close(self->setup.events);
	rings__exit(&self->rings);
	rings__exit(&self->tracking_rings);
	vector__for_each(extension, &self->extensions)
		if ((*extension)->type->release)
			(*extension)->type->release(*extension);
	vector__free(&self->extensions);
	free(self);
}

static bool is_available(void)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_CPU_CLOCK,
					      .disabled = true,
					      .exclude_kernel = true };
	AUTO_FD fd = perf_event_open(&attr, 0, NO_CPU, -1, 0);

	return fd >= 0 || errno == EMFILE || errno == ENFILE || errno == ENOMEM;
}

static struct error *choose_events(const struct sampler_setup *setup)
{
	SCOPED(strbuf) changes = { 0 };
	bool cpu_wide = setup->run->target.is_cpu_wide;

	TRY(evlist__try_out(setup->events, cpu_wide));
	TRY(evlist__drop_unsupported(setup->events, cpu_wide, &changes));
	if (changes.count)
		hint("%s", strbuf__str(&changes));
	return NULL;
}

/* With -s, each event has a copy that counts. */
static struct error *check_limit(const struct sampler_setup *setup)
{
	return events__check_limit(setup->events->count *
					   (setup->options->per_thread_counts ? 2 : 1),
				   &setup->run->target, ON_EACH_CPU);
}

/* With too many threads, samples whole CPUs and filters them, or else does without trackers. */
static struct error *fit_into_limit(const struct sampler_setup *setup)
{
	struct evlist *list = setup->events;
	struct target *target = &setup->run->target;
	AUTO(error) *too_many = check_limit(setup);

	if (!too_many)
		return NULL;
	if (!setup->options->per_thread_counts && trial__may_watch_cpus()) {
		task_filter__keep_only(setup->filter, target);
		target->is_cpu_wide = true;
		vector__for_each(evsel, list)
			(*evsel)->attr.inherit = false;
		return NULL;
	}
	while ((*vector__last(list))->is_tracker) {
		attr__take_over_tracking(&list->data[0]->attr, &(*vector__last(list))->attr);
		evlist__remove(list, list->count - 1);
	}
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

static struct error *open_extensions(struct perf_sampler *self)
{
	array__for_each(type, all_extensions) {
		struct extension *extension = NULL;
		struct error *error = (*type)->open(&self->setup, &extension);

		if (extension) {
			extension->all = &self->extensions;
			vector__push(&self->extensions, extension);
		}
		TRY(error);
	}
	vector__append(&self->extensions, self->setup.extensions->data,
		       self->setup.extensions->count);
	return NULL;
}

/* Only mapping them shows how much may be locked, so the rate and the stack copy are set after. */
static struct error *add_rings(struct perf_sampler *self)
{
	const struct sampling_options *options = self->setup.options;
	struct evlist *list = self->setup.events;
	struct sizing sizing = { .options = options,
				 .list = list,
				 .cpus = &self->setup.run->target.cpus,
				 .largest_ring = rings__largest_useful_size() };
	/* With -s, half is for the rings of the counts. */
	size_t lockable = rings__largest_default_size() / (options->per_thread_counts ? 2 : 1);
	size_t wanted = sizing__plan(&sizing);
	SCOPED(strbuf) remark = { 0 };

	TRY(rings__add_per_cpu(
		&self->rings, &list->data[0]->attr,
		options->ring_size ? wanted : MAX(MIN(wanted, lockable), (size_t)getpagesize()),
		!options->ring_size));
	sizing__fit(&sizing, self->rings.data[0].size, &remark);
	if (remark.count)
		hint("%s", strbuf__str(&remark));
	return NULL;
}

static struct error *open_sampler(const struct sampler_setup *setup, struct sampler **opened)
{
	struct perf_sampler *self = NEW(struct perf_sampler);
	struct evlist *list = setup->events;

	*self = (struct perf_sampler){ .base.type = &perf_sampler_type, .setup = *setup };
	*opened = &self->base;
	TRY(sampling__configure(setup->options, setup->run, list));
	TRY(choose_events(setup));
	TRY(fit_into_limit(setup));
	TRY(add_rings(self));
	TRY(open_extensions(self));
	if ((*vector__last(list))->is_tracker)
		rings__add_for_tracking(&self->tracking_rings, &list->data[0]->attr, &self->rings);
	self->rings.paused_until_ns = run__starts_at_exec(setup->run) ? 0 : UINT64_MAX;
	TRY(evlist__open(list, &setup->run->target, ON_EACH_CPU, 0));
	if (!list->descriptors.count)
		return error__new("the target has exited");
	TRY(open_late_threads(setup));
	TRY(rings__attach(&self->rings, &self->tracking_rings, list));
	vector__for_each(ring, &self->tracking_rings)
		run__watch(setup->run, ring->fd);
	vector__for_each(ring, &self->rings)
		run__watch(setup->run, ring->fd);
	TRY(evlist__describe(list, setup->header));
	vector__for_each(extension, &self->extensions) {
		if ((*extension)->type->on_open)
			TRY((*extension)->type->on_open(*extension, setup, &self->rings));
		if ((*extension)->poll_ns)
			self->poll_ns = MIN(self->poll_ns ?: UINT64_MAX, (*extension)->poll_ns);
	}
	return NULL;
}

const struct sampler_type perf_sampler_type = {
	.capabilities = SAMPLES_ANY_EVENT | SAMPLES_KERNEL | SAMPLES_BRANCHES | SAMPLES_ADDRESSES |
			COUNTS_THREADS | SEES_SWITCHES | WATCHES_CPUS | WATCHES_USERS,
	.is_available = is_available,
	.open = open_sampler,
	.set_enabled = set_enabled,
	.gather = gather,
	.finish = finish,
	.release = release,
	.read_frames = read_frames,
	.read_deep_stack = read_deep_stack,
};
