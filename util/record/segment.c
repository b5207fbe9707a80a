#include "util/record/segment.h"

/* Samples and their names are counted only when the capture is stored. */
void run_segment__add_up(struct run_segment *sum, const struct run_segment *later)
{
	vector__for_each(entry, &later->capture.frames)
		*map__at(&sum->capture.frames, entry->key) += entry->value;
	for (size_t state = 0; state < NR_STACK_STATES; state++)
		sum->quality.stacks[state] += later->quality.stacks[state];
	vector__for_each(entry, &later->quality.objects) {
		struct object_quality *object = map__at(&sum->quality.objects, entry->key);

		object->object = entry->value.object;
		object->cut += entry->value.cut;
		object->broken += entry->value.broken;
		object->unfinished += entry->value.unfinished;
	}
	sum->quality.lost += later->quality.lost;
	sum->quality.throttles += later->quality.throttles;
	run_segment__note_time(sum, later->first_ns);
	run_segment__note_time(sum, later->last_ns);
}

void run_segment__exit(struct run_segment *segment)
{
	strbuf__exit(&segment->opening);
	strbuf__exit(&segment->records);
	capture__exit(&segment->capture);
	quality__exit(&segment->quality);
	*segment = (struct run_segment){ 0 };
}
