#include "util/calls/pairing.h"

static u64 *total_for(struct pairing *pairing, const struct call_event *event)
{
	if (!event->nests_in)
		return NULL;
	return map__at(&pairing->counted_ns, call_place__of_total(event->place, event->nests_in));
}

struct paired_call pairing__enter(struct pairing *pairing, const struct call_event *entry, u64 note)
{
	struct paired_call *paired = map__at(&pairing->open, entry->place), before = *paired;

	open_call__enter(&paired->call, entry->time_ns, total_for(pairing, entry));
	paired->note = note;
	return before;
}

bool pairing__leave(struct pairing *pairing, const struct call_event *exit, struct call_time *time,
		    u64 *note)
{
	struct paired_call *paired = map__find(&pairing->open, exit->place);

	if (!paired ||
	    !open_call__leave(&paired->call, exit->time_ns, total_for(pairing, exit), time))
		return false;
	if (note)
		*note = paired->note;
	map__remove(&pairing->open, exit->place);
	return true;
}

void pairing__forget(struct pairing *pairing)
{
	map__free(&pairing->open);
}

void pairing__exit(struct pairing *pairing)
{
	map__free(&pairing->open);
	map__free(&pairing->counted_ns);
}
