#include "util/record/stretch.h"

/* Samples and their names are counted only when the capture is stored. */
void stretch__add_up(struct stretch *sum, const struct stretch *later)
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
	stretch__note_time(sum, later->first_ns);
	stretch__note_time(sum, later->last_ns);
}

void stretch__exit(struct stretch *stretch)
{
	strbuf__exit(&stretch->opening);
	strbuf__exit(&stretch->records);
	capture__exit(&stretch->capture);
	quality__exit(&stretch->quality);
	*stretch = (struct stretch){ 0 };
}
