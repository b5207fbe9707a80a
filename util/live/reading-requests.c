#include "util/live/reading-requests.h"

#include "util/base/clock.h"

struct reading_requests {
	struct observer base;
	struct reading_requests_setup setup;
};

static enum script_failure read_frames(void *context, s32 pid, const struct script_layout *layout)
{
	struct sampler *sampler = context;

	return sampler->type->read_frames && sampler->type->read_frames(sampler, pid, layout)
		       ? SCRIPT_NOT_YET_KNOWN
		       : SCRIPT_NOT_STOPPED;
}

static bool has_exec(const struct strbuf *round)
{
	records__for_each(record, round, 0)
		if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
			return true;
	return false;
}

static void on_arrival(struct observer *observer, const struct strbuf *round, struct strbuf *out)
{
	const struct reading_requests_setup *setup = &((struct reading_requests *)observer)->setup;

	if (!setup->processes)
		return;

	u64 nr_attached = setup->processes->nr_attached;

	runtime_processes__follow(setup->processes, setup->events, round);
	if (setup->processes->nr_attached > nr_attached ||
	    (setup->hurries_at_any_exec && has_exec(round)))
		*setup->hurry_until_ns = clock__now_ns() + HURRY_NS;
}

static void on_cut_stack(struct observer *observer, const struct sample *raw)
{
	struct sampler *sampler = ((struct reading_requests *)observer)->setup.sampler;

	if (sampler->type->read_deep_stack)
		sampler->type->read_deep_stack(sampler, raw->pid, raw->tid);
}

static void release(struct observer *observer)
{
	free(observer);
}

struct observer *reading_requests__new(const struct reading_requests_setup *setup)
{
	static const struct observer_operations operations = { .on_arrival = on_arrival,
							       .on_cut_stack = on_cut_stack,
							       .release = release };
	struct reading_requests *requests = NEW(struct reading_requests);

	*requests = (struct reading_requests){ .base.operations = &operations, .setup = *setup };
	if (setup->processes && !setup->processes->takes_no_readings) {
		setup->processes->read_frames = read_frames;
		setup->processes->context = setup->sampler;
		*setup->hurry_until_ns = clock__now_ns() + HURRY_NS;
	}
	return &requests->base;
}
