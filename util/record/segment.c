#include "util/record/segment.h"

#include "util/record/synth-machine.h"

/* The counts of samples and of named ones are filled in later, when names are resolved. */
void run_segment__add_up(struct run_segment *sum, const struct run_segment *later)
{
	vector__for_each(entry, &later->addresses.frames)
		*map__at(&sum->addresses.frames, entry->key) += entry->value;
	for (size_t state = 0; state < NR_STACK_STATES; state++)
		sum->quality.stacks[state] += later->quality.stacks[state];
	vector__for_each(entry, &later->quality.objects) {
		struct object_quality *object = map__at(&sum->quality.objects, entry->key);

		object->object = entry->value.object;
		object->cut += entry->value.cut;
		object->broken += entry->value.broken;
		object->unfinished += entry->value.unfinished;
	}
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
