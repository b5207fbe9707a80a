#include "util/data/events.h"

#include "util/base/text.h"
#include "util/data/event-names.h"

#define LEADING_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define FIXED_FIELDS                                                             \
	(LEADING_FIELDS | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static u16 size_of_fields(u64 fields)
{
	return (u16)(__builtin_popcountll(fields) * sizeof(u64));
}

static u16 offset_after(u64 fields)
{
	return (u16)(sizeof(struct record) + size_of_fields(fields));
}

/* The flag is newer than the headers that prof may be built with. */
static bool defers_chains(const struct perf_event_attr *attr)
{
	return load_u64(&attr->read_format + 1) & BIT(38);
}

static void lay_out(struct event *event)
{
	u64 fields = event->attr.sample_type;

	if (!(fields & ~FIXED_FIELDS))
		event->fixed_sample_size = offset_after(fields);
	else if ((fields & ~FIXED_FIELDS) == PERF_SAMPLE_RAW)
		event->raw_offset = offset_after(fields & FIXED_FIELDS);
	else if ((fields & ~FIXED_FIELDS) == PERF_SAMPLE_CALLCHAIN && !defers_chains(&event->attr))
		event->chain_offset = offset_after(fields & FIXED_FIELDS);
	if (fields & PERF_SAMPLE_TIME)
		event->time_offset = offset_after(fields & LEADING_FIELDS);
	if (event->attr.sample_id_all)
		event->trailer_size = size_of_fields(fields & TRAILER_FIELDS);
}

/* The id lies at the same place whatever the event, so the first event says where. */
static void locate_ids(struct event_table *table, const struct perf_event_attr *attr)
{
	u64 fields = attr->sample_type;

	if (fields & PERF_SAMPLE_IDENTIFIER) {
		table->sample_id_offset = offset_after(0);
		table->trailer_id_offset = sizeof(u64);
	} else if (fields & PERF_SAMPLE_ID) {
		table->sample_id_offset = offset_after(
			fields & (LEADING_FIELDS | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
		table->trailer_id_offset = size_of_fields(
			fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	}
	if (!attr->sample_id_all)
		table->trailer_id_offset = 0;
}

struct error *event_table__add(struct event_table *table, const struct perf_event_attr *attr,
			       struct event **added)
{
	if (table->count == MAX_EVENTS)
		return error__new("there are more than %d events, which is the limit", MAX_EVENTS);

	struct event *event = NEW(struct event);

	event->attr = *attr;
	event->name = event_names__describe(attr);
	event->index = event->leader = (u32)table->count;
	event->nr_members = 1;
	lay_out(event);
	if (!table->count)
		locate_ids(table, attr);
	vector__push(table, event);
	*added = event;
	return NULL;
}

u64 event_table__add_made_up_id(struct event_table *table, struct event *event)
{
	u64 id = FIRST_MADE_UP_ID + table->by_id.count;

	event_table__add_id(table, event, id);
	return id;
}

struct error *event_table__add_made_up(struct event_table *table,
				       const struct perf_event_attr *attr, const char *name,
				       struct event **added)
{
	TRY(event_table__add(table, attr, added));
	event__rename(*added, name);
	event_table__add_made_up_id(table, *added);
	return NULL;
}

void event_table__add_id(struct event_table *table, struct event *event, u64 id)
{
	vector__push(&event->ids, id);
	*map__at(&table->by_id, id) = event->index;
	table->by_low_bits[(u8)id].id = id;
	table->by_low_bits[(u8)id].event = event;
}

struct event *event_table__by_id(const struct event_table *table, u64 id)
{
	if (table->by_low_bits[(u8)id].id == id)
		return table->by_low_bits[(u8)id].event;

	const u32 *index = map__find(&table->by_id, id);

	return index ? table->data[*index] : NULL;
}

const struct event *event_table__of(const struct event_table *table, const struct record *record)
{
	if (table->count <= 1)
		return table->count ? table->data[0] : NULL;

	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	size_t distance = is_sample ? table->sample_id_offset : table->trailer_id_offset;

	if (!distance)
		return table->data[0];
	if (record->size < distance + sizeof(u64))
		return NULL;

	u64 id = load_u64((const u8 *)record + (is_sample ? distance : record->size - distance));

	/* Records that a tool made up have id 0. */
	return id ? event_table__by_id(table, id) : table->data[0];
}

u64 event_table__sample_types(const struct event_table *table)
{
	u64 fields = 0;

	vector__for_each(event, table)
		fields |= (*event)->attr.sample_type;
	return fields;
}

void event_table__exit(struct event_table *table)
{
	vector__for_each(event, table) {
		free((*event)->name);
		free((*event)->group_name);
		vector__free(&(*event)->ids);
		free(*event);
	}
	map__free(&table->by_id);
	vector__free(table);
}

void event__rename(struct event *event, const char *name)
{
	if (!*name)
		return;
	free(event->name);
	event->name = text__printable(name);
}

struct perf_event_attr attr__decode(struct cursor *cursor, size_t size)
{
	struct perf_event_attr attr = { 0 };
	struct cursor bytes = cursor__split(cursor, size);

	cursor__copy(&bytes, &attr, MIN(size, sizeof(attr)));
	return attr;
}
