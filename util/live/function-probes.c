#include "util/live/function-probes.h"

#include "util/base/clock.h"
#include "util/live/hit-samples.h"
#include "util/probe/definitions.h"
#include "util/sampler/breakpoints.h"

/* Choosing the events. */

static struct evsel *add_evsel(struct probe_event *event, struct evlist *list,
			       struct perf_event_attr attr)
{
	struct evsel *evsel = evlist__add(list, attr.type, attr.config, "the functions' probes");

	evsel->attr = attr;
	evsel->is_internal = evsel->has_own_period = evsel->has_own_levels = true;
	evsel->stacks = OWN_NO_STACKS;
	evsel->is_probe = attr.type == PERF_TYPE_TRACEPOINT;
	vector__for_each(site, &event->sites)
		attr__ask_for_hits(&evsel->attr, &site->value->roles);
	event->evsel = evsel;
	return evsel;
}

/*
 * To the first event from `first` on that can tell it from its other sites, or else to a new one.
 */
static struct probe_event *add_site(struct function_probes *probes, const struct planned_site *site,
				    size_t first)
{
	size_t index = first;

	while (index < probes->events.count &&
	       map__find(&probes->events.data[index].sites, place_in_page(site->offset)))
		index++;
	vector__resize(&probes->events, MAX(probes->events.count, index + 1));
	*map__at(&probes->events.data[index].sites, place_in_page(site->offset)) = site;
	return &probes->events.data[index];
}

/* Closing an event takes the kernel a tenth of a second, so each gets as many sites as it can. */
static struct error *add_uprobes(struct function_probes *probes, const struct call_plan *plan,
				 struct evlist *list)
{
	vector__for_each(site, &plan->sites)
		add_site(probes, site, 0);
	vector__for_each(event, &probes->events) {
		struct perf_event_attr attr;

		TRY(site_group__install(&event->sites, &list->tracefs, &attr));
		add_evsel(event, list, attr);
	}
	return NULL;
}

static struct error *explain_lack_of_room(const struct call_plan *plan, size_t nr_free)
{
	SCOPED(strbuf) needs = { 0 };

	vector__for_each(timed, &plan->functions)
		strbuf__printf(
			&needs, "%s%s needs %zu", needs.count ? ", " : "", timed->name,
			call_plan__count_sites_of(plan, vector__index(&plan->functions, timed)));
	return error__remedy(
		error__new(
			"without root, each entry and each return takes one of the processor's %zu breakpoints, but %s",
			nr_free, strbuf__str(&needs)),
		"Run it with sudo, or name %s.",
		plan->functions.count > 1 ? "fewer functions" : "a caller with fewer returns");
}

/* `no_uprobes` is why root does not get those. */
static struct error *add_breakpoints(struct function_probes *probes, struct call_plan *plan,
				     struct evlist *list, const struct error *no_uprobes)
{
	size_t nr_free = breakpoints__count_free();

	if (!nr_free && !no_uprobes)
		return error__remedy(
			error__system(errno, "cannot set a hardware breakpoint"),
			"Run it with sudo. Without that, it needs a kernel.perf_event_paranoid of at most 2.");
	if (!nr_free)
		return error__remedy(
			error__new("there are neither uprobes nor hardware breakpoints: %s",
				   no_uprobes->message),
			"In a container, it needs --privileged; or run prof outside, with -p.");
	if (no_uprobes)
		hint("using hardware breakpoints, as there are no uprobes: %s",
		     no_uprobes->message);
	if (!call_plan__choose_sites(plan, nr_free))
		return explain_lack_of_room(plan, nr_free);
	vector__for_each(site, &plan->sites)
		add_evsel(add_site(probes, site, probes->events.count), list,
			  attr__of_code_breakpoint())
			->place = file_place__of(site->file->fd, site->offset);
	probes->uses_breakpoints = true;
	probes->cost = probe_cost__of_breakpoints();
	return NULL;
}

static struct error *add_events(struct function_probes *probes, struct call_plan *plan,
				struct live_options *options)
{
	struct evlist *list = &options->events;

	if (geteuid() != 0)
		return add_breakpoints(probes, plan, list, NULL);

	AUTO(error) *no_uprobes = probes__check_kernel(&list->tracefs, false);

	if (no_uprobes)
		return add_breakpoints(probes, plan, list, no_uprobes);
	call_plan__lower_cost(plan);
	if (!call_plan__choose_sites(plan, SIZE_MAX))
		return error__usage("too many of the names stand for the same code");
	return add_uprobes(probes, plan, list);
}

/* In the sampler. */

/*
 * The program runs for all of a probe's events, whichever one it is attached to. That one must not
 * be inherited, or the first child to exit would take the program away.
 */
static int open_anchor(const struct evlist *list, const struct evsel *evsel)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					      .config = evsel->attr.config,
					      .disabled = true };
	int fd = -1;

	vector__for_each(descriptor, &list->descriptors)
		if (fd < 0 && list->data[descriptor->evsel] == evsel)
			fd = perf_event_open(&attr, descriptor->tid, descriptor->cpu, -1, 0);
	return fd;
}

static struct error *attach_program(struct function_probes *probes, const struct evlist *list)
{
	vector__for_each(event, &probes->events) {
		AUTO_FD anchor = open_anchor(list, event->evsel);

		if (anchor < 0 || !function_program__attach(probes->program, anchor, &event->sites))
			return error__system(errno, "cannot attach a BPF program to %s",
					     event->evsel->name);
	}
	return NULL;
}

static void set_enabled(struct extension *extension, bool enabled)
{
	struct function_probes *probes = (struct function_probes *)extension;

	if (enabled && probes->is_paused)
		probes->resumed_ns = clock__now_ns();
	probes->is_paused = !enabled;
	if (probes->program)
		function_program__set_enabled(probes->program, enabled);
}

static struct error *on_open(struct extension *extension, const struct sampler_setup *setup,
			     struct rings *rings)
{
	struct function_probes *probes = (struct function_probes *)extension;
	const struct evlist *list = setup->events;

	vector__resize(&probes->by_index, list->count);
	vector__for_each(event, &probes->events) {
		size_t index = 0;

		while (index < list->count && list->data[index] != event->evsel)
			index++;
		if (index == list->count)
			return error__new(
				"the kernel cannot probe one of the functions' instructions");
		probes->by_index.data[index] = event;
	}
	if (!probes->uses_breakpoints) {
		probes->program = function_program__new(probes->times, setup);
		probes->cost = probe_cost__of_uprobes(&setup->events->tracefs, probes->program,
						      (u16)probes->times->counts.count);
	}
	if (probes->program)
		TRY(attach_program(probes, list));
	set_enabled(extension, run__starts_at_exec(setup->run));
	return NULL;
}

/* In time order. */

static struct function_probes *probes_of(struct observer *observer)
{
	return (struct function_probes *)((char *)observer -
					  offsetof(struct function_probes, observer));
}

/* A breakpoint outlasts an exec, after which other code may lie at its address. */
static bool is_elsewhere(const struct function_probes *probes, const struct file_place *place,
			 const struct sample *sample)
{
	struct task_view task =
		machine__view(probes->machine, sample->pid, sample->tid, sample->time_ns);
	const struct span *span = task_view__find(&task, sample->ip, false);

	return span && (sample->ip - span->bias != place->offset ||
			!file_place__is_in(place, span->object->path));
}

/*
 * Go preempts a goroutine by making it call the scheduler from wherever it is. If that is at a
 * breakpoint which has just fired, it fires again afterwards, with all the registers as they were.
 */
static bool is_repeat(struct function_probes *probes, const struct site_roles *roles,
		      const struct sample *sample, u64 goroutine)
{
	u64 *last = map__at(&probes->last_go_hits,
			    { .task = (u32)sample->pid, .goroutine = goroutine });
	u64 before = *last;

	*last = sample__hash_registers(sample);
	/* An entry that is also a return may well be passed twice like that. */
	return *last == before && roles->count == 1;
}

static void on_count(struct observer *observer, const struct sample *sample, struct strbuf *out)
{
	struct function_probes *probes = probes_of(observer);
	const struct probe_event *event =
		sample->event->is_internal && sample->event->index < probes->by_index.count
			? probes->by_index.data[sample->event->index]
			: NULL;
	const struct planned_site *const *site =
		event ? map__find(&event->sites, place_in_page(sample->ip)) : NULL;

	if (!site || probes->program)
		return;

	struct site_hit hit = site_hit__decode(sample);

	/* The sample has only the top of the stack, and a uprobe's site may lie deeper. */
	if (!probes->uses_breakpoints)
		hit.return_address = 0;
	else if (is_elsewhere(probes, &event->evsel->place, sample) ||
		 (hit.goroutine && is_repeat(probes, &(*site)->roles, sample, hit.goroutine)))
		return;
	function_times__add_hit(probes->times, &(*site)->roles, hit, probes->resumed_ns);
}

static void on_record(struct observer *observer, const struct entry *entry, struct strbuf *out)
{
	struct function_probes *probes = probes_of(observer);

	if (entry->record->type == PERF_RECORD_LOST && !record__marks_lost_maps(entry->record) &&
	    !probes->program)
		function_times__add_loss(probes->times, lost_record__count(entry->record));
}

struct error *function_probes__init(struct function_probes *probes, struct call_plan *plan,
				    struct function_times *times, struct live_options *options)
{
	static const struct extension_type type = { .on_open = on_open,
						    .set_enabled = set_enabled };
	static const struct observer_operations operations = { .on_count = on_count,
							       .on_record = on_record };

	*probes = (struct function_probes){ .extension.type = &type,
					    .observer.operations = &operations,
					    .times = times };
	vector__push(&options->extensions, &probes->extension);
	vector__push(&options->observers, &probes->observer);
	return add_events(probes, plan, options);
}

void function_probes__catch_up(struct function_probes *probes)
{
	if (probes->program && probes->times->slowness.is_given)
		function_program__read_spans(probes->program);
}

void function_probes__finish(struct function_probes *probes)
{
	if (probes->program)
		function_program__read_sums(probes->program);
	function_times__finish(probes->times);
}

void function_probes__exit(struct function_probes *probes)
{
	function_program__delete(probes->program);
	vector__for_each(event, &probes->events)
		map__free(&event->sites);
	vector__free(&probes->events);
	vector__free(&probes->by_index);
	map__free(&probes->last_go_hits);
}
