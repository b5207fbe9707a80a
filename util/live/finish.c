#include "util/live/finish.h"

#include "util/live/finish-sample.h"
#include "util/sampler/sampling.h"
#include "util/unwind/sweep.h"
#include "util/unwind/unwound.h"

/* Enough samples for a task that handing it to another thread pays. */
enum {
	CHUNK_SIZE = 32
};

struct worker {
	struct sample_finisher finisher;
	struct arena results;
};

/* What the pool made of one entry of the batch. */
struct result {
	const struct record *record; /* NULL if the raw one will do */
	const u64 *chain;
	u32 chain_length;
	enum stack_state state;
};

struct finisher {
	struct finisher_setup setup;
	VECTOR(const struct event *) finished_events; /* by the raw event's index */
	struct worker *workers;
	bool unwinds, needs_chains;

	const entry_vector *raw;
	VECTOR(struct result) results;

	struct batch batch;
	struct strbuf made; /* by the observers, for the entry at hand */
	struct arena kept;  /* and for the whole batch */
	struct scan_counts counts;
};

/* The side-band of prof's internal events goes to the user's first one. */
static struct error *describe_event(struct finisher *finisher, const struct event *raw)
{
	struct event_table *events = finisher->setup.events;
	struct perf_event_attr attr = raw->attr;
	struct event *event = events->count ? events->data[0] : NULL;

	if (!finisher->setup.keeps_stack_copies) {
		finisher->unwinds |= attr__has_copied_stacks(&attr);
		attr__describe_as_unwound(&attr);
	}
	if (event && raw->is_internal) {
		attr__take_over_tracking(&event->attr, &attr);
	} else {
		TRY(event_table__add(events, &attr, &event));
		event__rename(event, raw->name);
		event->leader = raw->leader;
		event->nr_members = raw->nr_members;
		event->group_name = raw->group_name ? xstrdup(raw->group_name) : NULL;
	}
	vector__for_each(id, &raw->ids)
		event_table__add_id(events, event, *id);
	vector__push(&finisher->finished_events, event);
	return NULL;
}

struct error *finisher__new(const struct finisher_setup *setup, struct finisher **made)
{
	AUTO(finisher) *finisher = NEW(struct finisher);
	size_t size = pool__size(setup->pool) * sizeof(struct worker);

	finisher->setup = *setup;
	finisher->workers = aligned_alloc(_Alignof(struct worker), size);
	if (!finisher->workers)
		xmalloc_failed(size);
	memset(finisher->workers, 0, size);
	for (size_t i = 0; i < pool__size(setup->pool); i++) {
		struct sample_finisher *own = &finisher->workers[i].finisher;

		own->machine = setup->machine;
		own->processes = setup->processes;
		own->keeps_stack_copies = setup->keeps_stack_copies;
		walker__init(&own->walker, setup->arch, setup->cfi);
	}
	vector__for_each(event, setup->raw_events)
		TRY(describe_event(finisher, *event));
	*made = TAKE(finisher);
	return NULL;
}

void finisher__delete(struct finisher *finisher)
{
	if (!finisher)
		return;
	for (size_t i = 0; i < pool__size(finisher->setup.pool); i++) {
		sample_finisher__exit(&finisher->workers[i].finisher);
		arena__exit(&finisher->workers[i].results);
	}
	free(finisher->workers);
	vector__free(&finisher->finished_events);
	vector__free(&finisher->results);
	vector__free(&finisher->batch.samples);
	vector__free(&finisher->batch.side_band);
	vector__free(&finisher->batch.ordered);
	strbuf__exit(&finisher->made);
	arena__exit(&finisher->kept);
	free(finisher);
}

/* A sample's readings have its thread and its time, so they lie next to it. */
static void gather_readings(const entry_vector *raw, const struct entry *entry,
			    struct readings *readings)
{
	const struct entry *other = entry;
	struct sample sample, carrier;
	struct reading reading;

	readings__reset(readings);
	while (other > raw->data && other[-1].when == entry->when)
		other--;
	for (; other <= vector__last(raw) && other->when == entry->when; other++) {
		if (other->record->type != PERF_RECORD_SAMPLE || !event__has_readings(other->event))
			continue;
		sample__decode(&sample, entry->event, entry->record);
		sample__decode(&carrier, other->event, other->record);

		struct cursor bytes = reading__decode(&reading, &carrier);

		if (carrier.tid == sample.tid)
			readings__add(readings, &reading, bytes);
	}
}

static void walk(struct finisher *finisher, struct worker *worker, const struct entry *entry,
		 struct result *result)
{
	struct sample_finisher *own = &worker->finisher;
	const u64_vector *chain = &own->walker.chain;

	gather_readings(finisher->raw, entry, &own->readings);
	result->state = sample_finisher__finish(own, entry);
	if (own->record.count)
		result->record = arena__copy(&worker->results, own->record.data, own->record.count);
	if (finisher->needs_chains && chain->count) {
		result->chain_length = (u32)chain->count;
		result->chain =
			arena__copy(&worker->results, chain->data, chain->count * sizeof(u64));
	}
}

/* Any of the batch's samples may refer to a function that it describes. */
static void learn_function(struct finisher *finisher, const struct entry *entry)
{
	struct sample sample;
	struct reading reading;

	sample__decode(&sample, entry->event, entry->record);

	struct cursor bytes = reading__decode(&reading, &sample);

	if (reading.kind != READING_FUNCTION)
		return;

	struct task_view task =
		machine__view(finisher->setup.machine, sample.pid, sample.tid, entry->when);
	struct runtime_process *process =
		runtime_processes__find(finisher->setup.processes, sample.pid, &task);

	if (process && process->runtime->add_function)
		process->runtime->add_function(process, reading.value, bytes);
}

static bool is_new_sample(const struct entry *entry, const entry_vector *raw)
{
	return entry->record->type == PERF_RECORD_SAMPLE && !entry__is_repeat(entry, raw);
}

/* Records with stacks lie far apart, so even their headers are best read by the workers alone. */
static void walk_chunk(void *context, size_t chunk, size_t worker)
{
	struct finisher *finisher = context;
	const entry_vector *raw = finisher->raw;
	size_t end = MIN((chunk + 1) * CHUNK_SIZE, raw->count);

	for (size_t i = chunk * CHUNK_SIZE; i < end; i++)
		if (is_new_sample(&raw->data[i], raw) && !event__has_readings(raw->data[i].event))
			walk(finisher, &finisher->workers[worker], &raw->data[i],
			     &finisher->results.data[i]);
}

static void walk_all(struct finisher *finisher)
{
	const entry_vector *raw = finisher->raw;

	finisher->needs_chains = false;
	vector__for_each(observer, finisher->setup.observers)
		finisher->needs_chains |= (*observer)->operations->on_sample != NULL;
	for (size_t i = 0; i < pool__size(finisher->setup.pool); i++)
		arena__exit(&finisher->workers[i].results);
	finisher->results.count = 0;
	vector__resize(&finisher->results, raw->count);
	if (!finisher->unwinds && !finisher->needs_chains &&
	    !finisher->setup.processes->by_pid.count)
		return;
	vector__for_each(entry, raw)
		if (event__has_readings(entry->event) && is_new_sample(entry, raw))
			learn_function(finisher, entry);
	pool__run(finisher->setup.pool, howmany(raw->count, CHUNK_SIZE), walk_chunk, finisher);
}

static void count(struct scan_counts *counts, const struct record *record)
{
	counts->by_type[record->type]++;
	/* Unlike a file's, these never repeat each other. */
	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
		counts->lost_records += lost_record__count(record);
}

static void emit(struct finisher *finisher, struct entry entry)
{
	struct batch *batch = &finisher->batch;

	count(&finisher->counts, entry.record);
	vector__push(&batch->ordered, entry);
	if (entry.record->type == PERF_RECORD_SAMPLE)
		vector__push(&batch->samples, entry);
	else
		vector__push(&batch->side_band, entry);
}

static void emit_made(struct finisher *finisher, u64 when)
{
	const struct event_table *events = finisher->setup.events;

	records__for_each(record, &finisher->made, 0) {
		const struct event *event = event_table__of(events, record) ?: events->data[0];

		emit(finisher,
		     (struct entry){ .when = when,
				     .record = arena__copy(&finisher->kept, record, record->size),
				     .event = event,
				     .counted = event });
	}
	finisher->made.count = 0;
}

static void observe_sample(struct finisher *finisher, const struct entry *entry,
			   const struct result *result)
{
	struct sample raw;
	struct finished_sample sample = { .raw = &raw,
					  .chain = result->chain,
					  .chain_length = result->chain_length,
					  .state = result->state };

	sample__decode(&raw, entry->event, entry->record);
	observers__call(finisher->setup.observers, on_sample, &sample, &finisher->made);
	if (result->state == STACK_CUT)
		observers__call(finisher->setup.observers, on_cut_stack, &raw);
}

/* A finished sample's period also covers the samples that were skipped before it. */
static void count_sample(struct finisher *finisher, const struct entry *raw,
			 const struct result *result)
{
	struct sample sample;

	if (result->record && !raw->event->is_internal)
		sample__decode(&sample, finisher->finished_events.data[raw->event->index],
			       result->record);
	else
		sample__decode(&sample, raw->event, raw->record);
	observers__call(finisher->setup.observers, on_count, &sample, &finisher->made);
}

static void pass_on(struct finisher *finisher, const struct entry *raw)
{
	struct result *result = &finisher->results.data[vector__index(finisher->raw, raw)];
	bool is_sample = result->record || raw->record->type == PERF_RECORD_SAMPLE;
	bool is_repeat = entry__is_repeat(raw, finisher->raw);

	if (is_repeat)
		*result = result[-1];
	if (!is_sample || !raw->event->is_internal)
		emit(finisher,
		     (struct entry){ .when = raw->when,
				     .record = result->record ?: raw->record,
				     .event = finisher->finished_events.data[raw->event->index],
				     .counted = finisher->finished_events.data[raw->counted->index],
				     .period = raw->period });
	if (!is_sample) {
		observers__call(finisher->setup.observers, on_record, raw, &finisher->made);
	} else if ((finisher->needs_chains || result->state == STACK_CUT) && !is_repeat &&
		   !event__has_readings(raw->event)) {
		observe_sample(finisher, raw, result);
	}
	if (is_sample && !is_repeat)
		count_sample(finisher, raw, result);
	if (finisher->made.count)
		emit_made(finisher, raw->when);
}

static struct batch *begin_batch(struct finisher *finisher)
{
	struct batch *batch = &finisher->batch;

	batch->samples.count = batch->side_band.count = batch->ordered.count = 0;
	batch->is_ordered = true;
	arena__exit(&finisher->kept);
	return batch;
}

struct batch *finisher__end_file(struct finisher *finisher, u64 time_ns)
{
	struct batch *batch = begin_batch(finisher);

	observers__call(finisher->setup.observers, on_file_end, time_ns, &finisher->made);
	emit_made(finisher, time_ns);
	return batch;
}

struct batch *finisher__finish(struct finisher *finisher, struct batch *raw, u64 time_ns,
			       bool is_last)
{
	struct batch *batch = begin_batch(finisher);

	finisher->raw = batch__in_order(raw);
	walk_all(finisher);
	vector__for_each(entry, finisher->raw)
		pass_on(finisher, entry);
	observers__call(finisher->setup.observers, on_round, time_ns, is_last, &finisher->made);
	emit_made(finisher, time_ns);
	return batch;
}

const struct scan_counts *finisher__counts(const struct finisher *finisher)
{
	return &finisher->counts;
}

bool finisher__sweep(struct finisher *finisher, bool *is_used)
{
	runtime_processes__sweep(finisher->setup.processes, finisher->setup.machine);
	if (!sweep__objects(finisher->setup.machine, finisher->setup.cfi, is_used))
		return false;
	for (size_t i = 0; i < pool__size(finisher->setup.pool); i++)
		unwinder__exit(&finisher->workers[i].finisher.walker.unwinder);
	return true;
}
