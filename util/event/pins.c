#include "util/event/pins.h"

#include <sched.h>

#define DUMMY .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = true

static bool add_pin(struct evlist *list, struct perf_event_attr attr, s32 tid, int cpu)
{
	attr.disabled = true;

	int fd = perf_event_open(&attr, tid, cpu, -1, 0);

	if (fd >= 0)
		vector__push(&list->pins, fd);
	return fd >= 0;
}

/* With an event that is not inherited, a child's events are no longer the same as its parent's. */
void evlist__pin_thread(struct evlist *list, s32 tid)
{
	add_pin(list, (struct perf_event_attr){ DUMMY }, tid, NO_CPU);
}

static bool is_inherited_uprobe(const struct evsel *evsel)
{
	return evsel->is_probe && !evsel->is_kernel_probe && evsel->attr.inherit;
}

void evlist__pin_probes(struct evlist *list, s32 tid, bool is_command)
{
	/* Linux 6.12 and later take this, and never swap it. */
	const struct perf_event_attr lineage = { DUMMY, .inherit = true,
						 .sample_type =
							 PERF_SAMPLE_READ | PERF_SAMPLE_TID };
	bool has_probes = false;

	vector__for_each(evsel, list)
		has_probes |= is_inherited_uprobe(*evsel);
	if (!has_probes || add_pin(list, lineage, tid, NO_CPU) || errno != EINVAL)
		return;
	evlist__pin_thread(list, tid);
	if (!is_command)
		return;
	/* Only a probe on the whole system is left. A server's neighbours are spared that. */
	vector__for_each(evsel, list)
		if (is_inherited_uprobe(*evsel))
			add_pin(list,
				(struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT,
							  .config = (*evsel)->attr.config },
				NO_TASK, sched_getcpu());
}
