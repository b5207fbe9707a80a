#include "util/data/heap.h"

#include <math.h>

const struct event *event_table__find_heap(const struct event_table *events)
{
	vector__for_each(event, events)
		if (event__is_heap(*event))
			return *event;
	return NULL;
}

u64 heap__scale(u64 size, u64 interval)
{
	if (interval <= 1 || !size)
		return size;

	double bytes = (double)size / -expm1(-(double)size / (double)interval);

	return bytes < (double)INT64_MAX ? MAX((u64)llround(bytes), size) : size;
}

bool heap_allocation__decode(struct heap_allocation *allocation, const struct sample *sample)
{
	if (!event__is_heap(sample->event))
		return false;

	struct cursor in = sample__details(sample);

	allocation->id = cursor__u64(&in);
	allocation->size = cursor__u64(&in);
	allocation->flags = (u32)cursor__u64(&in);
	allocation->bytes = sample->period;
	return !in.overrun && allocation->id && allocation->size &&
	       allocation->size <= allocation->bytes;
}

void heap_allocation__encode(const struct heap_allocation *allocation, struct sample sample,
			     u16 misc, struct strbuf *out)
{
	const u64 details[] = { allocation->id, allocation->size, allocation->flags };
	size_t start = out->count;

	sample.period = allocation->bytes;
	sample__encode(&sample, misc, out);
	strbuf__add(out, details, sizeof(details));
	record__end(out, start);
}

bool heap_change__decode(struct heap_change *change, const struct event *event,
			 const struct record *record)
{
	return record__is_heap_change(record) &&
	       read_record__copy_details(record, event, change, sizeof(*change)) &&
	       change->kind < NR_HEAP_CHANGE_KINDS;
}

void record_builder__add_heap_change(const struct record_builder *builder,
				     const struct heap_change *change)
{
	record_builder__add_read_details(builder, MISC_READ_IS_HEAP, change, sizeof(*change));
}
