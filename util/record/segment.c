#include "util/record/segment.h"

#include "util/record/synth-machine.h"

void run_segment__add_up(struct run_segment *sum, const struct run_segment *later)
{
	AUTO_VECTOR u32_vector ids = { 0 };

	vector__for_each(entry, &later->addresses.frames)
		vector__push(&ids, sampled_addresses__add(&sum->addresses, entry->key));
	vector__for_each(entry, &later->addresses.variables)
		map__entry(&sum->addresses.variables, entry->key);
	vector__for_each(entry, &later->outlines) {
		struct stack_outline outline = entry->key;

		outline.leaf = ids.data[outline.leaf];
		for (size_t i = 0; i < outline.nr_outer; i++)
			outline.outer[i] = ids.data[outline.outer[i]];
		weight__add(map__at(&sum->outlines, outline), entry->value);
	}
	coverage__add(&sum->quality.coverage, &later->quality.coverage);
	sum->quality.records += later->quality.records;
	sum->quality.lost += later->quality.lost;
	sum->quality.throttles += later->quality.throttles;
	run_segment__note_time(sum, later->first_ns);
	run_segment__note_time(sum, later->last_ns);
}

void run_segment__exit(struct run_segment *segment)
{
	strbuf__exit(&segment->synthesized);
	strbuf__exit(&segment->records);
	sampled_addresses__exit(&segment->addresses);
	map__free(&segment->script_functions);
	map__free(&segment->outlines);
	quality__exit(&segment->quality);
	*segment = (struct run_segment){ 0 };
}

void segment_list__begin_next(segment_list *segments, const struct machine *machine,
			      const struct event *event)
{
	struct run_segment *next = vector__push(segments, { 0 });

	machine__synthesize(machine,
			    &(struct record_builder){ .out = &next->synthesized, .event = event });
}

void segment_list__drop_oldest(segment_list *segments)
{
	run_segment__exit(&segments->data[0]);
	vector__splice(segments, 0, 1, 0);
}

static u64 size_of_records(const segment_list *segments)
{
	u64 bytes = 0;

	vector__for_each(segment, segments)
		bytes += segment->records.count;
	return bytes;
}

void segment_list__trim(segment_list *segments, u64 most_bytes)
{
	while (segments->count > 1 && vector__last(segments)->records.count &&
	       size_of_records(segments) > most_bytes)
		segment_list__drop_oldest(segments);
}

void segment_list__exit(segment_list *segments)
{
	vector__for_each(segment, segments)
		run_segment__exit(segment);
	vector__free(segments);
}
