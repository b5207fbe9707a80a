#include "util/record/recorder.h"

#include "util/base/clock.h"
#include "util/data/wait.h"
#include "util/record/held-allocations.h"
#include "util/record/held-symbols.h"
#include "util/record/synth-machine.h"
#include "util/symbol/object-script.h"
#include "util/task/synth.h"

#define SHORTEST_ROUND_WITH_SUMS_NS (25 * NSEC_PER_MSEC)

enum {
	ROUNDS_PER_SWEEP = 50
};

struct recorder {
	const struct recorder_options *options;
	struct live *live;
	struct header *header;
	const struct machine *machine;
	struct record_output *output;
	struct walker walker;
	struct held_symbols held_symbols;
	bool carries_heap; /* from segment to segment */
	struct held_allocations held_allocations;
	u64 nr_rounds, next_round_ns;
};

static void describe_clock(struct header *header, clockid_t clock)
{
	header->clock = (typeof(header->clock)){ .version = 1,
						 .id = (u32)clock,
						 .wall_ns = clock__read_ns(CLOCK_REALTIME),
						 .clock_ns = clock__read_ns(clock) };
	header->clock_resolution_ns = 1;
	feature_set__add(&header->features, FEATURE_CLOCKID);
	feature_set__add(&header->features, FEATURE_CLOCK_DATA);
}

static void carry_heap(void *context, struct run_segment *segment);

struct error *recorder__open(const struct recorder_options *options,
			     const struct sampling_options *sampling, struct live *live,
			     struct pool *pool, struct recorder **opened)
{
	AUTO(recorder) *recorder = NEW(struct recorder);

	*recorder = (struct recorder){
		.options = options,
		.live = live,
		.header = live__header(live),
		.machine = live__machine(live),
		.carries_heap =
			sampling->heap && (options->overwrites || options->rotation.is_wanted),
	};
	walker__init(&recorder->walker, arch__host(), live__cfi(live));

	const struct perf_event_attr *first = &recorder->header->events.data[0]->attr;
	struct record_output_setup setup = {
		.options = options,
		.header = recorder->header,
		.machine = recorder->machine,
		.naming = { .objects = recorder->machine->objects, .pool = pool },
		.summary = { .has_stacks = sampling->stacks.method != STACKS_NONE,
			     .is_sampled = first->freq || first->sample_period > 1 },
		.on_segment = recorder->carries_heap ? carry_heap : NULL,
		.context = recorder,
	};

	if (sampling->branch_filter)
		feature_set__add(&recorder->header->features, FEATURE_BRANCH_STACK);
	describe_clock(recorder->header, first->clockid);
	TRY(record_output__open(&setup, &recorder->output));
	*opened = TAKE(recorder);
	return NULL;
}

void recorder__delete(struct recorder *recorder)
{
	if (!recorder)
		return;
	record_output__delete(recorder->output);
	walker__exit(&recorder->walker);
	held_symbols__exit(&recorder->held_symbols);
	held_allocations__exit(&recorder->held_allocations);
	free(recorder);
}

struct error *recorder__begin(struct recorder *recorder)
{
	synth__environment(recorder->header, recorder->options->command_line);
	return record_output__begin(recorder->output);
}

/* Each segment describes a script function before its first sample. */
static void describe_script_function(struct recorder *recorder, const struct sample *sample,
				     u64 address, struct strbuf *out)
{
	struct run_segment *segment = record_output__segment(recorder->output);
	const struct object *language =
		recorder->machine->objects->scripts[script_address__language(address)];
	bool *is_described = map__at(&segment->script_functions, address >> SCRIPT_LINE_BITS);

	if (*is_described || !language || script_address__is_failure(address))
		return;
	*is_described = true;
	object__synthesize_map(
		language,
		(struct map_record){ .pid = sample->pid, .tid = sample->tid, .start = address },
		&(struct record_builder){ .out = out,
					  .event = recorder->header->events.data[0],
					  .trailer = { .time_ns = sample->time_ns,
						       .pid = sample->pid,
						       .tid = sample->tid,
						       .cpu = sample->cpu } });
}

static void describe_script_functions(struct recorder *recorder, const struct sample *sample,
				      struct strbuf *out)
{
	u64 in_trailer = sample__script_trailer(sample).frame;

	if (script_address__is(in_trailer))
		describe_script_function(recorder, sample, in_trailer, out);
	for (size_t i = 0; i < sample->chain_length; i++)
		if (script_address__is(sample->chain[i]))
			describe_script_function(recorder, sample, sample->chain[i], out);
}

/* A sample that reads a group counts once for each member, but is written once. */
static void add_sample(struct recorder *recorder, const struct entry *entry, bool is_repeat,
		       struct strbuf *out)
{
	struct run_segment *segment = record_output__segment(recorder->output);
	struct sample sample;

	sample__decode(&sample, entry->event, entry->record);

	struct task_view task =
		machine__view(recorder->machine, sample.pid, sample.tid, entry->when);
	size_t nr_known = segment->addresses.frames.count;
	struct stack_outline outline = sampled_addresses__add_sample(
		&segment->addresses, &recorder->walker, &task, &sample);

	held_symbols__release(&recorder->held_symbols, recorder->machine->objects,
			      &segment->addresses, nr_known, out);
	outline.event = entry->counted->index;
	weight__add(map__at(&segment->outlines, outline),
		    (struct weight){ .period = entry->period ?: sample.period, .samples = 1 });
	if (is_repeat)
		return;
	run_segment__note_time(segment, sample.time_ns);
	coverage__add_wait(&segment->quality.coverage, &sample);
	if (recorder->machine->objects->has_scripts)
		describe_script_functions(recorder, &sample, out);
	strbuf__add(out, entry->record, entry->record->size);
}

static void carry_heap(void *context, struct run_segment *segment)
{
	struct recorder *recorder = context;
	SCOPED(strbuf) carried = { 0 };

	held_allocations__carry(&recorder->held_allocations, &carried);
	records__for_each(record, &carried, 0) {
		struct sample sample;

		sample__decode(&sample, recorder->held_allocations.event, record);

		struct task_view task =
			machine__view(recorder->machine, sample.pid, sample.tid, sample.time_ns);

		sampled_addresses__add_sample(&segment->addresses, &recorder->walker, &task,
					      &sample);
		describe_script_functions(recorder, &sample, &segment->synthesized);
		strbuf__add(&segment->synthesized, record, record->size);
	}
	/* Only a file's first segment has its beginning written. */
	map__free(&segment->script_functions);
}

/* A task's last time is known only after its end, which may have been in the segment before. */
static void add_coverage(struct recorder *recorder, const struct entry *entry, struct strbuf *out)
{
	struct run_segment *segment = record_output__segment(recorder->output);
	struct trailer task = trailer__decode(entry->event, entry->record);
	const struct thread *thread =
		machine__view(recorder->machine, task.pid, task.tid, entry->when).thread;
	struct coverage_record coverage;

	coverage__add_record(&segment->quality.coverage, entry->event, entry->record);
	if (!coverage_record__decode(&coverage, entry->event, entry->record) ||
	    !coverage.nr_samples)
		return;
	if (segment->synthesized.count && thread && thread->exited && thread->comm != NO_ID &&
	    (!segment->first_ns || thread->exited < segment->first_ns))
		record_builder__add_comm(
			&(struct record_builder){
				.out = out, .event = entry->event, .trailer = task },
			&(struct comm_record){
				.pid = task.pid,
				.tid = task.tid,
				.name = interner__str(&recorder->machine->comms, thread->comm) },
			0);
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

static void drop_unused_code(struct recorder *recorder)
{
	AUTO_FREE bool *is_used = NEW_ARRAY(bool, recorder->machine->objects->objects.count);

	record_output__mark_objects(recorder->output, is_used);
	if (live__sweep(recorder->live, is_used))
		unwinder__exit(&recorder->walker.unwinder);
}

static struct error *add_batch(struct recorder *recorder, struct batch *batch)
{
	struct record_output *output = recorder->output;
	struct quality *quality = &record_output__segment(output)->quality;
	struct strbuf *out = record_output__records(output);
	const entry_vector *ordered = batch__in_order(batch);

	vector__for_each(entry, ordered) {
		if (record_output__is_full(output))
			break;
		quality->records += !entry__is_repeat(entry, ordered);
		if (recorder->carries_heap)
			held_allocations__add(&recorder->held_allocations, entry);
		if (record__is_coverage(entry->record))
			add_coverage(recorder, entry, out);
		if (entry->record->type == PERF_RECORD_SAMPLE)
			add_sample(recorder, entry, entry__is_repeat(entry, ordered), out);
		else if (!held_symbols__take(&recorder->held_symbols, recorder->machine->objects,
					     entry))
			add_side_band(quality, entry, out);
		TRY(record_output__flush_if_full(output));
	}
	return NULL;
}

/* Readers put records in order across one end of a round, and sums of waits come late. */
static struct error *end_round(struct recorder *recorder)
{
	u64 now_ns = clock__now_ns();

	if (now_ns < recorder->next_round_ns)
		return NULL;
	if (event_table__has_wakers(&recorder->header->events))
		recorder->next_round_ns = now_ns + SHORTEST_ROUND_WITH_SUMS_NS;
	return record_output__end_round(recorder->output);
}

struct error *recorder__add(struct recorder *recorder, struct batch *batch)
{
	TRY(add_batch(recorder, batch));
	TRY(end_round(recorder));
	if (record_output__is_due(recorder->output, live__take_snapshot_request(recorder->live))) {
		TRY(add_batch(recorder, live__end_file(recorder->live)));
		TRY(record_output__end_file(recorder->output));
	}
	if (++recorder->nr_rounds % ROUNDS_PER_SWEEP == 0)
		drop_unused_code(recorder);
	if (record_output__is_full(recorder->output))
		live__stop(recorder->live);
	return NULL;
}

struct error *recorder__finish(struct recorder *recorder)
{
	return record_output__finish(recorder->output);
}

const struct recording_summary *recorder__summary(const struct recorder *recorder)
{
	return record_output__summary(recorder->output);
}
