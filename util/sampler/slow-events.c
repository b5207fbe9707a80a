#include "util/sampler/slow-events.h"

#include "util/event/open.h"

#include <sys/ioctl.h>

enum {
	LOW_FREQUENCY = 101,
	SCORE_TO_SLOW_DOWN = 48,
	DROPPED_PER_KEPT = 16,
	/* Switching takes a call for each descriptor. */
	MOST_DESCRIPTORS = 4096,
};

static bool may_copy(const struct sampler_setup *setup, u32 index)
{
	const struct evlist *list = setup->events;
	const struct perf_event_attr *attr = &list->data[index]->attr;
	AUTO(error) *too_many =
		events__check_limit(3 * list->count, &setup->run->target, ON_EACH_CPU);

	return !too_many && attr->freq && attr->sample_freq > LOW_FREQUENCY && !attr->task &&
	       !evlist__is_in_group(list, index) && !setup->filter->by_source &&
	       !setup->options->per_thread_counts && list->descriptors.count <= MOST_DESCRIPTORS;
}

/* False if the descriptor's thread would go unsampled. */
static bool open_copy(struct slow_events *slow, const struct sampler_setup *setup,
		      const struct rings *rings, const struct descriptor *original)
{
	struct event_table *events = &setup->header->events;
	struct perf_event_attr attr = setup->events->data[original->evsel]->attr;
	u64 id;

	attr.sample_freq = LOW_FREQUENCY;
	attr.enable_on_exec = false;

	AUTO_FD fd = perf_event_open(&attr, original->tid, original->cpu, -1, 0);

	if (fd < 0)
		return errno == ESRCH;
	vector__for_each(ring, rings)
		if (ring->cpu == original->cpu &&
		    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
			return false;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
		return false;
	event_table__add_id(events, events->data[original->evsel], id);
	vector__push(&slow->fds, fd);
	fd = -1;
	return true;
}

static void close_from(struct slow_events *slow, size_t first)
{
	while (slow->fds.count > first)
		fd__close(&slow->fds.data[--slow->fds.count]);
}

void slow_events__add(struct slow_events *slow, const struct sampler_setup *setup,
		      const struct rings *rings, u32 index)
{
	size_t first = slow->fds.count;

	if (!may_copy(setup, index))
		return;
	vector__for_each(original, &setup->events->descriptors) {
		if (original->evsel == index && !original->is_standby &&
		    !open_copy(slow, setup, rings, original)) {
			close_from(slow, first);
			return;
		}
	}
	slow->list = setup->events;
	slow->is_enabled = run__starts_at_exec(setup->run);
	vector__push(&slow->originals, setup->events->data[index]);
}

void slow_events__exit(struct slow_events *slow)
{
	close_from(slow, 0);
	vector__free(&slow->fds);
	vector__free(&slow->originals);
}

void slow_events__set_enabled(struct slow_events *slow, bool enabled)
{
	slow->is_enabled = enabled;
	vector__for_each(fd, &slow->fds)
		ioctl(*fd,
		      enabled && slow->are_in_use ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		      0);
}

void slow_events__note_sample(struct slow_events *slow, bool is_dropped)
{
	slow->score = is_dropped ? MIN(slow->score + 1, SCORE_TO_SLOW_DOWN)
				 : MAX(slow->score - DROPPED_PER_KEPT, 0);
}

void slow_events__note_new_program(struct slow_events *slow)
{
	slow->score = 0;
}

/* A task that starts during a switch may inherit the old state, so each switch is made twice. */
void slow_events__review(struct slow_events *slow)
{
	bool switches = slow->list && slow->score == (slow->are_in_use ? 0 : SCORE_TO_SLOW_DOWN);

	slow->are_in_use ^= switches;
	vector__for_each(original, &slow->originals)
		(*original)->is_suspended = slow->are_in_use;
	if (slow->is_enabled && (switches || slow->has_just_switched)) {
		evlist__set_enabled(slow->list, true);
		slow_events__set_enabled(slow, true);
	}
	slow->has_just_switched = switches;
}
