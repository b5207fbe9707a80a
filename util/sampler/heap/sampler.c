/*
 * The sampler for --heap. Beside its own source it drives another sampler, for CPU time and maps.
 */
#include "util/base/clock.h"
#include "util/sampler/heap/notes.h"
#include "util/sampler/heap/source.h"

struct heap_sampler {
	struct sampler base;
	struct sampler_type type; /* with the other's capabilities */
	struct run *run;
	const struct event_table *events;
	clockid_t clock;
	struct heap_source *source;
	struct sampler *other; /* NULL if the source has to track tasks and maps itself */
	struct sampling_options tracking;
	bool is_enabled;
	u64 switched_ns;
};

static struct heap_sampler *self_of(struct sampler *sampler)
{
	return (struct heap_sampler *)sampler;
}

static void set_enabled(struct sampler *sampler, bool enabled)
{
	struct heap_sampler *self = self_of(sampler);

	if (enabled != self->is_enabled)
		self->switched_ns = clock__read_ns(self->clock);
	self->is_enabled = enabled;
	if (self->other)
		self->other->type->set_enabled(self->other, enabled);
}

/* Frees count even during a pause. */
static void unsample_pauses(const struct heap_sampler *self, struct strbuf *round, size_t start)
{
	records__for_each(record, round, start) {
		const struct event *event = event_table__of(self->events, record);
		struct sample sample;

		if (record->type == PERF_RECORD_SAMPLE && event && event__has_heap_notes(event) &&
		    sample__decode(&sample, event, record) &&
		    (sample.time_ns >= self->switched_ns) != self->is_enabled)
			round->data[sample.raw - (const u8 *)round->data +
				    offsetof(struct heap_note, is_sampled)] = false;
	}
}

static void drain(struct heap_sampler *self, struct strbuf *round)
{
	size_t start = round->count;

	self->base.drained_ns = self->other ? self->other->drained_ns : clock__read_ns(self->clock);
	self->source->type->drain(self->source, self->base.followed_ns, round);
	if (self->switched_ns || !self->is_enabled)
		unsample_pauses(self, round, start);
}

static bool gather(struct sampler *sampler, u64 deadline_ns, struct strbuf *round)
{
	struct heap_sampler *self = self_of(sampler);
	struct sampler *other = self->other;
	bool goes_on;

	do {
		u64 until_ns = MIN(deadline_ns, clock__now_ns() + self->source->poll_ns);

		if (other)
			other->shedding_level = sampler->shedding_level;
		goes_on = other ? other->type->gather(other, until_ns, round)
				: run__wait(self->run, until_ns);
		drain(self, round);
	} while (goes_on && !self->source->ends_round && clock__now_ns() < deadline_ns &&
		 round->count < 4 * MIB);
	return goes_on;
}

static void finish(struct sampler *sampler, struct strbuf *round)
{
	struct heap_sampler *self = self_of(sampler);

	if (self->other)
		self->other->type->finish(self->other, round);
	drain(self, round);
}

static bool read_frames(struct sampler *sampler, s32 pid, const struct script_layout *layout)
{
	struct heap_sampler *self = self_of(sampler);

	if (self->other && self->other->type->read_frames)
		self->other->type->read_frames(self->other, pid, layout);
	return self->source->type->read_frames(self->source, pid, layout);
}

static void read_deep_stack(struct sampler *sampler, s32 pid, s32 tid)
{
	struct sampler *other = self_of(sampler)->other;

	if (other && other->type->read_deep_stack)
		other->type->read_deep_stack(other, pid, tid);
}

static void release(struct sampler *sampler)
{
	struct heap_sampler *self = self_of(sampler);

	if (self->source)
		self->source->type->release(self->source);
	if (self->other)
		self->other->type->release(self->other);
	free(self);
}

/* The perf sampler, with an event that never fires. */
static struct error *open_tracking(struct heap_sampler *self, struct sampler_setup setup)
{
	self->tracking = (struct sampling_options){ .period = 1,
						    .ring_size = setup.options->ring_size,
						    .clock = setup.options->clock,
						    .levels.user_only = true,
						    .jit = NO };
	setup.options = &self->tracking;
	evlist__add(setup.events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy");
	TRY(perf_sampler_type.open(&setup, &self->other));
	setup.header->events.data[0]->is_internal = true;
	return NULL;
}

static bool wants_other_events(const struct sampler_setup *setup)
{
	const struct sampling_options *options = setup->options;

	return setup->events->count || options->frequency || options->period || options->off_cpu ||
	       options->branch_filter || options->addresses || options->context_switches ||
	       options->per_thread_counts;
}

static struct error *open_sampler(const struct sampler_setup *setup, struct sampler **opened)
{
	struct heap_sampler *self = NEW(struct heap_sampler);

	*self = (struct heap_sampler){ .base.type = &self->type,
				       .type = heap_sampler_type,
				       .run = setup->run,
				       .events = &setup->header->events,
				       .is_enabled = !setup->run->options->delay_ms };
	*opened = &self->base;
	TRY(sampling__check(setup->options, &self->clock));
	if (wants_other_events(setup))
		TRY(sampler__open(setup, &self->other));
	else if (perf_sampler_type.is_available())
		TRY(open_tracking(self, *setup));
	if (self->other)
		self->type.capabilities = self->other->type->capabilities;
	feature_set__add(&setup->header->features, FEATURE_EVENT_DESC);
	return (setup->run->target.is_command ? heap_channels_type : heap_probes_type)
		.open(setup, self->other, &self->source);
}

const struct sampler_type heap_sampler_type = {
	.open = open_sampler,
	.set_enabled = set_enabled,
	.gather = gather,
	.finish = finish,
	.release = release,
	.read_frames = read_frames,
	.read_deep_stack = read_deep_stack,
};
