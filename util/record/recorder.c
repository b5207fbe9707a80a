#include "util/record/recorder.h"

#include "util/base/clock.h"
#include "util/hist/sweep.h"
#include "util/live/off-cpu.h"
#include "util/record/java-frames.h"
#include "util/task/synth.h"
#include "util/task/thread-memory.h"

enum {
	/* A record comes out in a batch this many rounds after it was made, at the latest. */
	ROUNDS_OF_DELAY = 3,
	ROUNDS_PER_SWEEP = 50,
};

struct recorder {
	const struct recorder_options *options;
	struct live *live;
	bool unwinds;

	struct header header; /* the file's, which is not quite the live one */
	struct record_output *output;
	u64 nr_rounds;
	u32 rounds_until_snapshot; /* 0 if none has been asked for */

	struct machine *machine;
	struct walker walker;
	struct java_frames java;
	struct off_cpu off_cpu; /* has events only with --off-cpu */
};

/* In the file, the side-band of prof's internal events goes to the user's first one. */
static struct error *copy_events(struct recorder *recorder, const struct event_table *live)
{
	struct event_table *events = &recorder->header.events;

	vector__for_each(slot, live) {
		const struct event *original = *slot;
		struct perf_event_attr attr = original->attr;
		struct event *copy = events->count ? events->data[0] : NULL;

		if (recorder->unwinds)
			attr__describe_as_unwound(&attr);
		if (copy && original->is_internal) {
			if (attr.task)
				attr__take_over_tracking(&copy->attr, &attr);
		} else {
			TRY(event_table__add(events, &attr, &copy));
			event__rename(copy, original->name);
			copy->leader = original->leader;
			copy->nr_members = original->nr_members;
			copy->group_name =
				original->group_name ? xstrdup(original->group_name) : NULL;
		}
		vector__for_each(id, &original->ids)
			event_table__add_id(events, copy, *id);
	}
	return NULL;
}

static void describe_clock(struct header *header, clockid_t clock)
{
	header->clock = (typeof(header->clock)){ 1, (u32)clock, clock__read_ns(CLOCK_REALTIME),
						 clock__read_ns(clock) };
	header->clock_resolution_ns = 1;
	feature_set__add(&header->features, FEATURE_CLOCKID);
	feature_set__add(&header->features, FEATURE_CLOCK_DATA);
}

static struct error *describe(struct recorder *recorder, const struct sampling_options *sampling)
{
	const struct header *live = live__header(recorder->live);
	struct header *header = &recorder->header;

	header->features = live->features;
	strbuf__add(&header->tracing_data, live->tracing_data.data, live->tracing_data.count);
	vector__for_each(pmu, &live->pmus)
		header__add_pmu(header, pmu->type, pmu->name);
	if (sampling->branch_filter)
		feature_set__add(&header->features, FEATURE_BRANCH_STACK);
	describe_clock(header, live->events.data[0]->attr.clockid);
	TRY(copy_events(recorder, &live->events));
	return sampling->off_cpu ? off_cpu__init(&recorder->off_cpu, &header->events) : NULL;
}

struct error *recorder__open(const struct recorder_options *options,
			     const struct sampling_options *sampling, struct live *live,
			     struct pool *pool, struct recorder **opened)
{
	AUTO(recorder) *recorder = NEW(struct recorder);

	*recorder = (struct recorder){
		.options = options,
		.live = live,
		.unwinds = sampling->stacks.method == STACKS_UNWOUND,
		.machine = machine__new(live__objects(live)),
		.walker = { .arch = arch__host(),
			    .unwinder.store = cfi_store__new(),
			    .joiner = joiner__new(thread_memory__read) },
	};

	const struct perf_event_attr *first = &live__header(live)->events.data[0]->attr;
	struct record_output_setup setup = {
		.options = options,
		.header = &recorder->header,
		.machine = recorder->machine,
		.capture = { .objects = live__objects(live), .pool = pool },
		.summary = { .has_stacks = sampling->stacks.method != STACKS_NONE,
			     .is_sampled = first->freq || first->sample_period > 1 },
	};

	TRY(describe(recorder, sampling));
	TRY(record_output__open(&setup, &recorder->output));
	*opened = TAKE(recorder);
	return NULL;
}

void recorder__delete(struct recorder *recorder)
{
	if (!recorder)
		return;
	record_output__delete(recorder->output);
	header__exit(&recorder->header);
	walker__exit(&recorder->walker);
	joiner__delete(recorder->walker.joiner);
	cfi_store__delete(recorder->walker.unwinder.store);
	machine__delete(recorder->machine);
	java_frames__exit(&recorder->java);
	off_cpu__exit(&recorder->off_cpu);
	free(recorder);
}

struct error *recorder__begin(struct recorder *recorder)
{
	synth__environment(&recorder->header, recorder->options->command_line);
	return record_output__begin(recorder->output);
}

static void count_stack(struct recorder *recorder, enum stack_state state)
{
	const struct walked_frame *last = vector__last(&recorder->walker.frames);

	last -= frame__is_mark(&last->frame);
	/* The kernel's own chains are judged by their names, which only a report has for all. */
	if (state != STACK_UNCHECKED)
		quality__add_stack(&record_output__segment(recorder->output)->quality, state,
				   object_set__get(recorder->machine->objects, last->frame.object),
				   1);
}

static void add_sample(struct recorder *recorder, const struct entry *entry, struct strbuf *out)
{
	struct run_segment *segment = record_output__segment(recorder->output);
	struct walker *walker = &recorder->walker;
	struct sample sample;

	sample__decode(&sample, entry->event, entry->record);

	struct task_view task =
		machine__view(recorder->machine, sample.pid, sample.tid, entry->when);
	bool is_kept = !entry->event->is_internal;
	enum stack_state state =
		capture__add_sample(&segment->capture, walker, &task, &sample, is_kept);

	run_segment__note_time(segment, sample.time_ns);
	if (sample_types__have_stacks(entry->event->attr.sample_type)) {
		java_frames__name(&recorder->java, &task, &sample, walker, &segment->capture);
		if (is_kept)
			count_stack(recorder, state);
		off_cpu__note_stack(&recorder->off_cpu, &sample, &walker->chain, state);
	}
	if (!is_kept)
		return;
	if (recorder->unwinds)
		sample__write_unwound(&sample, walker, state, out);
	else
		strbuf__add(out, entry->record, entry->record->size);
}

/* perf's total of lost samples comes from LOST_SAMPLES records alone, so each loss gets one. */
static void add_side_band(struct quality *quality, const struct entry *entry, struct strbuf *out)
{
	const struct record *record = entry->record;

	quality->throttles += record->type == PERF_RECORD_THROTTLE;
	strbuf__add(out, record, record->size);
	if (record->type != PERF_RECORD_LOST && record->type != PERF_RECORD_LOST_SAMPLES)
		return;

	u64 count = lost_record__count(record);
	struct record_builder builder = { .out = out,
					  .event = entry->event,
					  .trailer = trailer__decode(entry->event, record) };

	quality->lost += count;
	if (record->type == PERF_RECORD_LOST)
		record_builder__add(&builder, PERF_RECORD_LOST_SAMPLES, 0, &count, sizeof(count));
}

/* A wait is recorded when it ends, so the stacks of those that go on need names here too. */
static void carry_waits_over(struct recorder *recorder)
{
	struct capture *capture = &record_output__segment(recorder->output)->capture;

	vector__for_each(entry, &recorder->off_cpu.threads) {
		const struct waiting_thread *thread = &entry->value;
		struct task_view task =
			machine__view(recorder->machine, thread->pid, entry->key, UINT64_MAX);
		bool in_kernel = false;

		vector__for_each(address, &thread->chain) {
			if (chain__is_context(*address)) {
				in_kernel = *address == PERF_CONTEXT_KERNEL;
			} else {
				capture__add(capture, frame__at(&task, *address, in_kernel), false);
				capture__add(capture, frame__at(&task, *address - 1, in_kernel),
					     false);
			}
		}
	}
}

static void drop_unused_code(struct recorder *recorder)
{
	struct unwinder *unwinder = &recorder->walker.unwinder;
	AUTO_FREE bool *is_used = NEW_ARRAY(bool, recorder->machine->objects->objects.count);

	record_output__mark_objects(recorder->output, is_used);
	if (sweep__objects(recorder->machine, unwinder->store, is_used))
		map__free(&unwinder->rules);
}

/* A snapshot waits for all that happened before it was asked for. */
static struct error *end_round(struct recorder *recorder)
{
	bool has_begun_segment;

	if (!recorder->rounds_until_snapshot && live__take_snapshot_request(recorder->live))
		recorder->rounds_until_snapshot = ROUNDS_OF_DELAY;

	bool is_asked = recorder->rounds_until_snapshot && !--recorder->rounds_until_snapshot;

	TRY(record_output__end_round(recorder->output, is_asked, &has_begun_segment));
	if (has_begun_segment)
		carry_waits_over(recorder);
	if (++recorder->nr_rounds % ROUNDS_PER_SWEEP == 0)
		drop_unused_code(recorder);
	if (record_output__is_full(recorder->output))
		live__stop(recorder->live);
	return NULL;
}

struct error *recorder__add(struct recorder *recorder, struct batch *batch)
{
	struct record_output *output = recorder->output;
	struct strbuf *out = record_output__records(output);
	const entry_vector *ordered = batch__in_order(batch);

	machine__apply(recorder->machine, batch);
	joiner__tick(recorder->walker.joiner);
	vector__for_each(entry, ordered) {
		const struct record *record = entry->record;

		if (record_output__is_full(output))
			break;
		record_output__segment(output)->quality.records++;
		if (record->type != PERF_RECORD_SAMPLE)
			add_side_band(&record_output__segment(output)->quality, entry, out);
		else if (!entry__is_repeat(entry, ordered))
			add_sample(recorder, entry, out);
		java_frames__follow(&recorder->java, record);
		off_cpu__follow(&recorder->off_cpu, entry, out);
		if (record->type == PERF_RECORD_EXIT)
			joiner__forget(recorder->walker.joiner, task_record__decode(record).tid);
		TRY(record_output__flush_if_full(output));
	}
	return end_round(recorder);
}

struct error *recorder__finish(struct recorder *recorder)
{
	struct record_output *output = recorder->output;

	off_cpu__finish(&recorder->off_cpu,
			record_output__is_full(output)
				? record_output__segment(output)->last_ns
				: clock__read_ns(recorder->header.events.data[0]->attr.clockid),
			record_output__records(output));
	return record_output__finish(output);
}

const struct recording_summary *recorder__summary(const struct recorder *recorder)
{
	return record_output__summary(recorder->output);
}
