#include "util/data/scan.h"

#include "util/data/deferred.h"

#include <sys/mman.h>

#define BLOCK_SIZE (256 * KIB)

/*
 * How much to hold while waiting for a round to end. Some recordings have no rounds at all; past
 * this, the older half is taken as safe.
 */
#define MOST_HELD_WITHOUT_ROUNDS (128 * MIB)
#define MOST_HELD (768 * MIB)
#define MOST_HELD_WHEN_SAFE (16 * MIB)

struct held_block {
	struct block *block;
	u64 latest;	   /* the time of its latest record, or later */
	size_t last_batch; /* that has records in it, once it is spent */
};

/* A counter's running value is kept per descriptor and, if inherited, per thread. */
struct counter_key {
	u64 id;
	s64 tid;
};

struct scan {
	struct header *header;
	struct scan_counts counts;
	event_test *wants_samples;  /* may be NULL */
	VECTOR(bool) keeps_samples; /* by event: the test's answers */

	entry_vector samples, side_band; /* not yet released */
	struct batch batches[LONGEST_LEAD + 1];
	size_t nr_released, nr_valid; /* batches */
	u64 latest, latest_of_last_round, safe, released;
	bool has_rounds, is_header_frozen;

	VECTOR(struct held_block) sealed; /* oldest first */
	size_t nr_spent;		  /* of those, how many no pending entry uses */
	size_t held_bytes;
	VECTOR(struct block *) blocks, spare; /* all of them, and those free for reuse */

	MAP(struct counter_key, u64) last_values;
	counter_values values;
	struct deferred_chains deferred;
};

struct scan *scan__new(struct header *header)
{
	struct scan *scan = NEW(struct scan);

	scan->header = header;
	scan->nr_valid = 2;
	return scan;
}

void scan__keep_samples_if(struct scan *scan, event_test *wants_samples)
{
	scan->wants_samples = wants_samples;
}

static void block__empty(struct block *block)
{
	if (block->is_mapped)
		munmap(block->bytes, block->capacity);
	else
		free(block->bytes);
	*block = (struct block){ 0 };
}

void scan__delete(struct scan *scan)
{
	if (!scan)
		return;
	vector__for_each(block, &scan->blocks) {
		block__empty(*block);
		free(*block);
	}
	vector__free(&scan->keeps_samples);
	vector__free(&scan->blocks);
	vector__free(&scan->spare);
	vector__free(&scan->sealed);
	vector__free(&scan->samples);
	vector__free(&scan->side_band);
	array__for_each(batch, scan->batches) {
		vector__free(&batch->samples);
		vector__free(&batch->side_band);
		vector__free(&batch->ordered);
	}
	vector__free(&scan->counts.samples_by_event);
	vector__free(&scan->values);
	map__free(&scan->last_values);
	deferred_chains__exit(&scan->deferred);
	free(scan);
}

static struct block *take_spare_block(struct scan *scan)
{
	size_t nr_free = 0;

	for (; nr_free < scan->nr_spent &&
	       scan->sealed.data[nr_free].last_batch + scan->nr_valid <= scan->nr_released;
	     nr_free++) {
		struct block *block = *vector__push(&scan->spare, scan->sealed.data[nr_free].block);

		if (block->is_mapped)
			block__empty(block);
	}
	vector__splice(&scan->sealed, 0, nr_free, 0);
	scan->nr_spent -= nr_free;

	if (scan->spare.count)
		return scan->spare.data[--scan->spare.count];
	return *vector__push(&scan->blocks, NEW(struct block));
}

struct block *scan__open_block(struct scan *scan)
{
	struct block *block = take_spare_block(scan);

	if (block->capacity < BLOCK_SIZE) {
		block__empty(block);
		*block = (struct block){ .bytes = xmalloc(BLOCK_SIZE), .capacity = BLOCK_SIZE };
	}
	block->size = 0;
	return block;
}

struct block *scan__open_mapped_block(struct scan *scan, void *bytes, size_t capacity)
{
	struct block *block = take_spare_block(scan);

	block__empty(block);
	*block = (struct block){
		.bytes = bytes, .size = 0, .capacity = capacity, .is_mapped = true
	};
	return block;
}

/* Swapping buffers lets a live source go on with memory that is already paged in. */
static struct block *adopt_block(struct scan *scan, struct strbuf *buffer)
{
	struct block *block = take_spare_block(scan), spare = *block;

	*block = (struct block){ .bytes = (u8 *)buffer->data,
				 .size = buffer->count,
				 .capacity = buffer->capacity };
	*buffer = (struct strbuf){ .data = (char *)spare.bytes, .capacity = spare.capacity };
	return block;
}

static bool holds_too_much(const struct scan *scan)
{
	size_t nr_entries = scan->samples.count + scan->side_band.count;

	return scan->held_bytes + nr_entries * sizeof(struct entry) >
	       (scan->has_rounds ? MOST_HELD : MOST_HELD_WITHOUT_ROUNDS);
}

void scan__seal_block(struct scan *scan, struct block *block)
{
	vector__push(&scan->sealed, { .block = block, .latest = scan->latest });
	scan->held_bytes += block->size;
	if (holds_too_much(scan))
		scan->safe =
			MAX(scan->safe,
			    scan->sealed.data[(scan->nr_spent + scan->sealed.count) / 2].latest);
}

static u64 place_in_order(struct scan *scan, u64 time_ns)
{
	/* Times are of use only if the side-band has them too. */
	const struct event *first = scan->header->events.data[0];

	if (!first->trailer_size || !first->time_offset)
		return scan->safe = ++scan->latest;
	/* Records that a tool made up have no time, and take effect as early as they still can. */
	if (time_ns == 0 || time_ns == UINT64_MAX)
		return scan->safe;
	scan->latest = MAX(scan->latest, time_ns);
	return time_ns;
}

static void meet_new_events(struct scan *scan)
{
	const struct event_table *events = &scan->header->events;

	vector__resize(&scan->counts.samples_by_event, events->count);
	for (size_t i = scan->keeps_samples.count; i < events->count; i++)
		vector__push(&scan->keeps_samples,
			     !scan->wants_samples || scan->wants_samples(events->data[i]));
}

static inline void queue_sample(struct scan *scan, struct entry entry)
{
	u64_vector *counts = &scan->counts.samples_by_event;

	if (unlikely(entry.counted->index >= counts->count))
		meet_new_events(scan);
	counts->data[entry.counted->index]++;
	if (scan->keeps_samples.data[entry.counted->index])
		*vector__extend(&scan->samples, 1) = entry;
}

/* A sample that reads a group stands for one sample of each member that has gained. */
static void queue_members(struct scan *scan, struct sample *sample, u64 when)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	scan->values.count = 0;
	counter_values__decode(&sample->values, attr->read_format, &scan->values);
	vector__for_each(value, &scan->values) {
		const struct event *member = event_table__by_id(&scan->header->events, value->id);
		u64 *last = map__at(&scan->last_values,
				    { .id = value->id, .tid = attr->inherit ? sample->tid : 0 });
		/* A value that falls belongs to a new thread with an old one's tid. */
		u64 gain = value->value >= *last ? value->value - *last : value->value;

		*last = value->value;
		if (member && gain)
			queue_sample(scan, (struct entry){ .when = when,
							   .record = sample->record,
							   .event = sample->event,
							   .counted = member,
							   .period = gain });
	}
}

static bool reads_counters(const struct event *event)
{
	return (event->attr.sample_type & PERF_SAMPLE_READ) &&
	       (event->attr.read_format & PERF_FORMAT_ID);
}

/* Whether a sample of a plain layout, as most are, is long enough. Others have to be decoded. */
static bool is_plainly_whole(const struct event *event, const struct record *record)
{
	if (event->fixed_sample_size)
		return record->size >= event->fixed_sample_size;
	if (event->chain_offset)
		return record->size >= event->chain_offset + sizeof(u64) &&
		       load_u64((const u8 *)record + event->chain_offset) <
			       (record->size - event->chain_offset) / sizeof(u64);
	return event->raw_offset && record->size >= event->raw_offset + sizeof(u32) &&
	       load_u32((const u8 *)record + event->raw_offset) <=
		       record->size - event->raw_offset - sizeof(u32);
}

static inline u64 place_sample(struct scan *scan, const struct event *event,
			       const struct record *record)
{
	return place_in_order(
		scan, event->time_offset ? load_u64((const u8 *)record + event->time_offset) : 0);
}

static struct error *add_rich_sample(struct scan *scan, const struct event *event,
				     const struct record *record, bool may_defer)
{
	struct sample sample;

	if (!sample__decode(&sample, event, record))
		return error__new("a sample of %u bytes is too short for its event", record->size);
	if (may_defer && deferred_chains__hold(&scan->deferred, &sample))
		return NULL;
	if (reads_counters(event))
		queue_members(scan, &sample, place_sample(scan, event, record));
	else
		queue_sample(scan, (struct entry){ .when = place_sample(scan, event, record),
						   .record = record,
						   .event = event,
						   .counted = event,
						   .period = 0 });
	return NULL;
}

static inline struct error *add_sample(struct scan *scan, const struct record *record,
				       bool may_defer)
{
	const struct event *event = event_table__of(&scan->header->events, record);

	if (unlikely(!event))
		scan->counts.orphans++;
	else if (is_plainly_whole(event, record))
		queue_sample(scan, (struct entry){ .when = place_sample(scan, event, record),
						   .record = record,
						   .event = event,
						   .counted = event,
						   .period = 0 });
	else
		return add_rich_sample(scan, event, record, may_defer);
	return NULL;
}

static const struct record *record_at(const struct block *block, size_t offset)
{
	return (const struct record *)(block->bytes + offset);
}

/* Queues samples that were held for their user stacks. They passed the checks once already. */
static void add_completed(struct scan *scan, struct strbuf *samples)
{
	if (!samples->count)
		return;

	struct block *block = adopt_block(scan, samples);

	for (size_t at = 0; at < block->size; at += record_at(block, at)->size)
		error__delete(add_sample(scan, record_at(block, at), false));
	scan__seal_block(scan, block);
}

static struct error *add_side_band(struct scan *scan, const struct record *record)
{
	const struct event_table *events = &scan->header->events;
	const struct event *event = event_table__of(events, record);

	if (!record__is_complete(record))
		return error__new("a %s record of %u bytes is too short",
				  record__type_name(record->type), record->size);
	if (!event)
		event = events->data[0];

	struct trailer trailer = trailer__decode(event, record);

	if (record->type == PERF_RECORD_LOST) {
		scan->counts.lost_records += lost_record__count(record);
	} else if (record->type == PERF_RECORD_LOST_SAMPLES) {
		scan->counts.lost_samples += lost_record__count(record);
	} else if (record->type == RECORD_CALLCHAIN_DEFERRED) {
		SCOPED(strbuf) completed = { 0 };

		deferred_chains__complete(&scan->deferred, trailer.tid, record, &completed);
		add_completed(scan, &completed);
	}
	vector__push(&scan->side_band, { .when = place_in_order(scan, trailer.time_ns),
					 .record = record,
					 .event = event,
					 .counted = event,
					 .period = 0 });
	return NULL;
}

/* simpleperf's types start at 32768. Garbage seldom has a type so small, or an aligned size. */
static struct error *skip_foreign(struct scan *scan, const struct record *record)
{
	if (!record->type || (record->type > UINT16_MAX && record->size % sizeof(u64)))
		return error__new("there is no record type %u", record->type);
	scan->counts.foreign++;
	scan->counts.bytes += record->size;
	return NULL;
}

struct error *scan__add(struct scan *scan, const struct record *record)
{
	if (unlikely(record->type == 0 || record->type >= NR_RECORD_TYPES))
		return skip_foreign(scan, record);
	scan->counts.by_type[record->type]++;
	scan->counts.bytes += record->size;

	if (record->type == PERF_RECORD_SAMPLE)
		return add_sample(scan, record, true);
	if (record->type == RECORD_FINISHED_ROUND)
		scan__end_round(scan);
	if (record->type >= RECORD_FIRST_USER_TYPE)
		return scan->is_header_frozen ? NULL : header__absorb(scan->header, record);
	if (!scan->header->events.count)
		return error__new("a record comes before any event is described");
	return add_side_band(scan, record);
}

struct error *scan__add_all(struct scan *scan, struct strbuf *records)
{
	if (!records->count)
		return NULL;

	struct block *block = adopt_block(scan, records);

	for (size_t at = 0; at < block->size; at += record_at(block, at)->size)
		TRY(scan__add(scan, record_at(block, at)));
	scan__seal_block(scan, block);
	return NULL;
}

void scan__run_ahead(struct scan *scan, size_t lead)
{
	scan->is_header_frozen = true;
	scan->nr_valid = lead + 1;
}

void scan__end_round(struct scan *scan)
{
	scan->has_rounds = true;
	scan->safe = MAX(scan->safe, scan->latest_of_last_round);
	scan->latest_of_last_round = scan->latest;
}

void scan__advance(struct scan *scan, u64 time_ns)
{
	scan->has_rounds = true;
	scan->safe = MAX(scan->safe, time_ns);
}

void scan__end_input(struct scan *scan)
{
	SCOPED(strbuf) incomplete = { 0 };

	deferred_chains__give_up(&scan->deferred, &incomplete);
	add_completed(scan, &incomplete);
	scan->safe = UINT64_MAX;
}

u64 scan__latest_added(const struct scan *scan)
{
	return scan->samples.count ? vector__last(&scan->samples)->when : scan->released;
}

bool scan__can_release(const struct scan *scan)
{
	/* Records that never move time forward must not pile up either. */
	return scan->safe > scan->released ||
	       (scan->held_bytes > MOST_HELD_WHEN_SAFE && scan->safe == scan->latest) ||
	       holds_too_much(scan);
}

static void move_safe(entry_vector *pending, entry_vector *released, u64 safe)
{
	size_t kept = 0;

	released->count = 0;
	vector__for_each(entry, pending) {
		if (entry->when <= safe)
			vector__push(released, *entry);
		else
			pending->data[kept++] = *entry;
	}
	pending->count = kept;
}

struct batch *scan__release(struct scan *scan)
{
	struct batch *batch = &scan->batches[scan->nr_released % scan->nr_valid];

	batch->is_ordered = false;

	move_safe(&scan->samples, &batch->samples, scan->safe);
	move_safe(&scan->side_band, &batch->side_band, scan->safe);
	vector__sort_by(&batch->side_band, when);
	scan->released = scan->safe;

	while (scan->nr_spent < scan->sealed.count &&
	       scan->sealed.data[scan->nr_spent].latest <= scan->safe) {
		struct held_block *spent = &scan->sealed.data[scan->nr_spent++];

		spent->last_batch = scan->nr_released;
		scan->held_bytes -= spent->block->size;
	}
	scan->nr_released++;
	return batch;
}

const struct scan_counts *scan__counts(const struct scan *scan)
{
	return &scan->counts;
}

/* Merges two sorted runs, and appends the result. On a tie the first run goes first. */
static void merge(const struct entry *a, const struct entry *a_end, const struct entry *b,
		  const struct entry *b_end, entry_vector *out)
{
	struct entry *next = vector__extend(out, (size_t)((a_end - a) + (b_end - b)));

	while (a < a_end && b < b_end)
		*next++ = b->when < a->when ? *b++ : *a++;
	while (a < a_end)
		*next++ = *a++;
	while (b < b_end)
		*next++ = *b++;
}

static const struct entry *end_of_run(const struct entry *start, const struct entry *end)
{
	while (start < end && ++start < end && start[-1].when <= start->when)
		;
	return start;
}

/* Each ring's records in a round are sorted already, so merging neighbours takes few passes. */
static void sort_runs(entry_vector *entries, entry_vector *spare)
{
	while (entries->count &&
	       end_of_run(entries->data, vector__last(entries) + 1) <= vector__last(entries)) {
		const struct entry *end = vector__last(entries) + 1;
		entry_vector merged = *spare;

		merged.count = 0;
		for (const struct entry *first = entries->data, *second, *third; first < end;
		     first = third) {
			second = end_of_run(first, end);
			third = end_of_run(second, end);
			merge(first, second, second, third, &merged);
		}
		*spare = *entries;
		*entries = merged;
	}
}

const entry_vector *batch__in_order(struct batch *batch)
{
	entry_vector *samples = &batch->samples, *side_band = &batch->side_band;

	if (!batch->is_ordered)
		sort_runs(samples, &batch->ordered);
	if (!batch->is_ordered && side_band->count) {
		const struct entry *first = vector__spare(samples, 0) - samples->count;

		batch->ordered.count = 0;
		merge(side_band->data, vector__last(side_band) + 1, first, first + samples->count,
		      &batch->ordered);
	}
	batch->is_ordered = true;
	return side_band->count ? &batch->ordered : samples;
}
