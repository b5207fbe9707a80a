#include "util/record/recorder.h"

#include "util/base/clock.h"
#include "util/data/writer.h"
#include "util/event/synth.h"
#include "util/record/capture.h"
#include "util/record/off-cpu.h"
#include "util/record/thread-memory.h"

#define USER_STATE (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct recorder {
	const struct recorder_options *options;
	struct live *live;
	struct pool *pool;
	bool unwinds;

	struct header header; /* the file's, which is not quite the live one */
	struct output output;
	struct writer *writer;

	struct machine *machine;
	struct walker walker;
	struct capture capture;
	struct off_cpu off_cpu; /* has events only with --off-cpu */
	struct recording_summary summary;
};

static void describe_as_unwound(struct perf_event_attr *attr)
{
	attr->sample_type &= ~(u64)USER_STATE;
	attr->sample_regs_user = attr->sample_stack_user = 0;
	attr->exclude_callchain_user = false;
}

/* In the file, the side-band of prof's internal events goes to the user's first one. */
static struct error *copy_events(struct recorder *recorder, const struct event_table *live)
{
	struct event_table *events = &recorder->header.events;

	vector__for_each(slot, live) {
		const struct event *original = *slot;
		struct perf_event_attr attr = original->attr;
		struct event *copy = events->count ? events->data[0] : NULL;

		if (recorder->unwinds && (attr.sample_type & USER_STATE))
			describe_as_unwound(&attr);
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

	recorder->summary.is_sampled =
		live->events.data[0]->attr.freq || live->events.data[0]->attr.sample_period > 1;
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
		.pool = pool,
		.unwinds = sampling->stacks.method == STACKS_UNWOUND,
		.machine = machine__new(live__objects(live)),
		.walker = { .arch = arch__host(),
			    .unwinder.store = cfi_store__new(),
			    .joiner = joiner__new(thread_memory__read) },
		.summary = { .path = options->path,
			     .has_stacks = sampling->stacks.method != STACKS_NONE },
	};
	TRY(describe(recorder, sampling));
	TRY(output__create(&recorder->output, options->path, 0600));
	recorder->writer =
		writer__new(&recorder->output, &recorder->header, options->compression_level);
	*opened = TAKE(recorder);
	return NULL;
}

void recorder__delete(struct recorder *recorder)
{
	if (!recorder)
		return;
	writer__delete(recorder->writer);
	output__exit(&recorder->output);
	header__exit(&recorder->header);
	walker__exit(&recorder->walker);
	joiner__delete(recorder->walker.joiner);
	cfi_store__delete(recorder->walker.unwinder.store);
	machine__delete(recorder->machine);
	capture__exit(&recorder->capture);
	off_cpu__exit(&recorder->off_cpu);
	quality__exit(&recorder->summary.quality);
	free(recorder);
}

struct error *recorder__begin(struct recorder *recorder)
{
	synth__environment(&recorder->header, recorder->options->command_line);
	TRY(writer__begin(recorder->writer));
	return output__put_in_place(&recorder->output, KEEP_PREVIOUS_AS_OLD);
}

static void count_stack(struct recorder *recorder, enum stack_state state)
{
	const struct walked_frame *last = vector__last(&recorder->walker.frames);

	last -= frame__is_mark(&last->frame);
	/* The kernel's own chains are judged by their names, which only a report has for all. */
	if (state != STACK_UNCHECKED)
		quality__add_stack(&recorder->summary.quality, state,
				   object_set__get(recorder->machine->objects, last->frame.object),
				   1);
}

static void note_time(struct header *header, u64 time_ns)
{
	if (!header->sample_time.first_ns)
		header->sample_time.first_ns = time_ns;
	header->sample_time.last_ns = MAX(header->sample_time.last_ns, time_ns);
	feature_set__add(&header->features, FEATURE_SAMPLE_TIME);
}

static void add_sample(struct recorder *recorder, const struct entry *entry, struct strbuf *out)
{
	struct walker *walker = &recorder->walker;
	struct sample sample;

	sample__decode(&sample, entry->event, entry->record);

	struct task_view task =
		machine__view(recorder->machine, sample.pid, sample.tid, entry->when);
	u64 fields = entry->event->attr.sample_type;
	enum stack_state state = STACK_NONE;

	bool is_kept = !entry->event->is_internal;

	note_time(&recorder->header, sample.time_ns);
	if (sample_types__have_stacks(fields)) {
		state = walker__walk(walker, &task, &sample, SIZE_MAX);
		if (is_kept)
			count_stack(recorder, state);
		off_cpu__note_stack(&recorder->off_cpu, &sample, &walker->chain, state);
		vector__for_each(walked, &walker->frames)
			capture__add(&recorder->capture, walked->frame,
				     is_kept && walked == walker->frames.data);
	} else {
		capture__add(&recorder->capture, frame__of_sample(&task, &sample), is_kept);
	}
	for (size_t i = 0; i < sample.nr_branches; i++) {
		capture__add(&recorder->capture, frame__of_branch(&task, sample.branches[i].from),
			     false);
		capture__add(&recorder->capture, frame__of_branch(&task, sample.branches[i].to),
			     false);
	}

	if (!is_kept)
		return;
	if (recorder->unwinds && (fields & USER_STATE))
		sample__rewrite(&sample, &walker->chain, state, DROP_USER_STATE, out);
	else
		strbuf__add(out, entry->record, entry->record->size);
}

struct error *recorder__add(struct recorder *recorder, struct batch *batch)
{
	struct strbuf *out = writer__records(recorder->writer);
	const entry_vector *ordered = batch__in_order(batch);
	const struct record *previous = NULL;

	machine__apply(recorder->machine, batch);
	joiner__tick(recorder->walker.joiner);
	vector__for_each(entry, ordered) {
		const struct record *record = entry->record;

		if (record->type != PERF_RECORD_SAMPLE)
			strbuf__add(out, record, record->size);
		else if (record != previous) /* a sample that reads a group comes once per member */
			add_sample(recorder, entry, out);
		off_cpu__follow(&recorder->off_cpu, entry, out);
		if (record->type == PERF_RECORD_EXIT)
			joiner__forget(recorder->walker.joiner, task_record__decode(record).tid);
		previous = record;
		TRY(writer__flush_if_full(recorder->writer));
	}
	return writer__end_round(recorder->writer);
}

struct error *recorder__finish(struct recorder *recorder)
{
	struct capture_options options = { .objects = live__objects(recorder->live),
					   .pool = recorder->pool };
	struct recording_summary *summary = &recorder->summary;

	off_cpu__finish(&recorder->off_cpu,
			clock__read_ns(recorder->header.events.data[0]->attr.clockid),
			writer__records(recorder->writer));
	capture__store(&recorder->capture, &options, &recorder->header, &summary->quality);
	quality__add_losses(&summary->quality, live__counts(recorder->live));
	TRY(writer__finish(recorder->writer));
	summary->size = writer__size(recorder->writer);
	return NULL;
}

const struct recording_summary *recorder__summary(const struct recorder *recorder)
{
	return &recorder->summary;
}
