#include "util/live/finish.h"

#include "util/live/stack-holes.h"
#include "util/runtime/processes.h"
#include "util/sampler/sampling.h"
#include "util/unwind/sweep.h"
#include "util/unwind/unwound.h"

/* Enough samples for a task that handing it to another thread pays. */
enum {
	CHUNK_SIZE = 32
};

struct worker {
	struct walker walker;
	struct strbuf scratch;
	struct arena results;
} __attribute__((aligned(CACHE_LINE)));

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
	struct runtime_processes processes;
	struct worker *workers;
	bool unwinds, needs_chains;

	const entry_vector *raw;
	u32_vector to_walk; /* indexes into `raw` */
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
		if (attr.task)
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
	for (size_t i = 0; i < pool__size(setup->pool); i++)
		walker__init(&finisher->workers[i].walker, setup->arch, setup->cfi);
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
		walker__exit(&finisher->workers[i].walker);
		strbuf__exit(&finisher->workers[i].scratch);
		arena__exit(&finisher->workers[i].results);
	}
	free(finisher->workers);
	runtime_processes__exit(&finisher->processes);
	vector__free(&finisher->finished_events);
	vector__free(&finisher->to_walk);
	vector__free(&finisher->results);
	vector__free(&finisher->batch.samples);
	vector__free(&finisher->batch.side_band);
	vector__free(&finisher->batch.ordered);
	strbuf__exit(&finisher->made);
	arena__exit(&finisher->kept);
	free(finisher);
}

static void walk(struct finisher *finisher, struct worker *worker, const struct entry *entry,
		 struct result *result)
{
	struct walker *walker = &worker->walker;
	struct unwinding *unwinding = &walker->unwinding;
	struct sample sample;

	sample__decode(&sample, entry->event, entry->record);

	struct task_view task =
		machine__view(finisher->setup.machine, sample.pid, sample.tid, entry->when);

	result->state = walker__make_chain(walker, &task, &sample);
	if (result->state == STACK_CUT && unwinding->frames.count)
		stack_holes__fill(&sample, &unwinding->stack);
	if (finisher->processes.by_pid.count && unwinding->frames.count) {
		vector__for_each(frame, &unwinding->frames)
			walker->chain.count -= 1 + frame->is_exact;
		runtime_processes__merge_frames(&finisher->processes, sample.pid, &task, unwinding);
		unwinding__add_to_chain(unwinding, &walker->chain);
	}
	if (finisher->needs_chains) {
		result->chain_length = (u32)walker->chain.count;
		result->chain = arena__copy(&worker->results, walker->chain.data,
					    walker->chain.count * sizeof(u64));
	}
	if (finisher->unwinds && !entry->event->is_internal) {
		worker->scratch.count = 0;
		sample__write_unwound(&sample, walker, result->state, &worker->scratch);
		result->record =
			arena__copy(&worker->results, worker->scratch.data, worker->scratch.count);
	}
}

static void walk_chunk(void *context, size_t chunk, size_t worker)
{
	struct finisher *finisher = context;
	size_t end = MIN((chunk + 1) * CHUNK_SIZE, finisher->to_walk.count);

	for (size_t i = chunk * CHUNK_SIZE; i < end; i++) {
		u32 index = finisher->to_walk.data[i];

		walk(finisher, &finisher->workers[worker], &finisher->raw->data[index],
		     &finisher->results.data[index]);
	}
}

static void walk_all(struct finisher *finisher)
{
	const entry_vector *raw = finisher->raw;

	finisher->needs_chains = false;
	vector__for_each(observer, finisher->setup.observers)
		finisher->needs_chains |= (*observer)->operations->on_sample != NULL;
	for (size_t i = 0; i < pool__size(finisher->setup.pool); i++)
		arena__exit(&finisher->workers[i].results);
	finisher->to_walk.count = finisher->results.count = 0;
	vector__resize(&finisher->results, raw->count);
	if (!finisher->unwinds && !finisher->needs_chains)
		return;
	vector__for_each(entry, raw)
		if (entry->record->type == PERF_RECORD_SAMPLE && !entry__is_repeat(entry, raw) &&
		    sample_types__have_stacks(entry->event->attr.sample_type))
			vector__push(&finisher->to_walk, (u32)vector__index(raw, entry));
	pool__run(finisher->setup.pool, howmany(finisher->to_walk.count, CHUNK_SIZE), walk_chunk,
		  finisher);
}

static void count(struct scan_counts *counts, const struct record *record)
{
	counts->by_type[record->type]++;
	/* Unlike a file's, these never restate each other. */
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
}

static void pass_on(struct finisher *finisher, const struct entry *raw)
{
	struct result *result = &finisher->results.data[vector__index(finisher->raw, raw)];
	bool is_sample = raw->record->type == PERF_RECORD_SAMPLE;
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
	} else if (finisher->needs_chains && !is_repeat) {
		observe_sample(finisher, raw, result);
	}
	if (finisher->made.count)
		emit_made(finisher, raw->when);
}

struct batch *finisher__finish(struct finisher *finisher, struct batch *raw, u64 time_ns,
			       bool is_last)
{
	struct batch *batch = &finisher->batch;

	batch->samples.count = batch->side_band.count = batch->ordered.count = 0;
	batch->is_ordered = true;
	arena__exit(&finisher->kept);
	finisher->raw = batch__in_order(raw);
	if (finisher->unwinds)
		runtime_processes__follow(&finisher->processes, finisher->setup.machine, raw);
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
	runtime_processes__sweep(&finisher->processes, finisher->setup.machine);
	if (!sweep__objects(finisher->setup.machine, finisher->setup.cfi, is_used))
		return false;
	for (size_t i = 0; i < pool__size(finisher->setup.pool); i++)
		unwinder__exit(&finisher->workers[i].walker.unwinder);
	return true;
}
