#include "util/live/address-check.h"

enum {
	/* Of the instructions that AMD's IBS samples, many access no memory. */
	ENOUGH_SAMPLES = 200
};

struct checked_event {
	const struct event *event;
	u32 nr_samples;
	bool is_settled;
};

struct address_check {
	struct observer base;
	MAP(u32, struct checked_event) events;
};

static void on_count(struct observer *observer, const struct sample *sample, struct strbuf *out)
{
	const struct event *event = sample->event;

	if (event->is_internal || !(event->attr.sample_type & PERF_SAMPLE_ADDR))
		return;

	struct checked_event *checked =
		map__at(&((struct address_check *)observer)->events, event->index);

	checked->event = event;
	checked->nr_samples++;
	checked->is_settled |= sample->address != 0;
}

/* mem-loads-aux is only there to help mem-loads. */
static void on_round(struct observer *observer, u64 time_ns, bool is_last, struct strbuf *out)
{
	vector__for_each(entry, &((struct address_check *)observer)->events) {
		struct checked_event *checked = &entry->value;

		if (checked->is_settled || strstr(checked->event->name, "mem-loads-aux") ||
		    (!is_last && checked->nr_samples < ENOUGH_SAMPLES))
			continue;
		checked->is_settled = true;
		notice("the samples of %s have no data addresses: use `prof mem record`, or -e page-faults",
		       checked->event->name);
	}
}

static void release(struct observer *observer)
{
	map__free(&((struct address_check *)observer)->events);
	free(observer);
}

struct observer *address_check__new(void)
{
	static const struct observer_operations operations = { .on_count = on_count,
							       .on_round = on_round,
							       .release = release };
	struct address_check *check = NEW(struct address_check);

	check->base.operations = &operations;
	return &check->base;
}
