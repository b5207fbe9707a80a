/* Heap notes as records. */
#pragma once

#include "util/data/records.h"
#include "util/sampler/heap/note.h"

#define HEAP_NOTES_EVENT "heap notes"

static inline bool event__has_heap_notes(const struct event *event)
{
	return event->is_internal && strcmp(event->name, HEAP_NOTES_EVENT) == 0;
}

/* Adds the internal event. Its stacks come with the registers of that mask. */
MUST_CHECK struct error *heap_notes__add_event(struct event_table *events, clockid_t clock,
					       u64 registers_mask, struct event **added);
/* Appends the sample, with the note as its payload. */
void heap_note__encode(const struct heap_note *note, struct sample sample, struct strbuf *out);
/* False for a sample of another event. */
bool heap_note__decode(struct heap_note *note, const struct sample *sample);
