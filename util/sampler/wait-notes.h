/* How notes travel in samples, and what a wait's site says about the thing that it waits on. */
#pragma once

#include "util/data/wait.h"
#include "util/sampler/wait-note.h"

#define WAIT_NOTES_EVENT "wait-notes"

struct perf_event_attr wait_notes__attr(void);
MUST_CHECK struct error *wait_notes__add_event(struct event_table *events,
					       const struct perf_event_attr *attr,
					       struct event **added);

static inline bool event__has_wait_notes(const struct event *event)
{
	return event->is_internal && strcmp(event->name, WAIT_NOTES_EVENT) == 0;
}

/* Whether notes tell of every wait, and the kernel's switch records are not needed. */
bool event_table__traces_waits(const struct event_table *events);
/* Decodes the record if it is a sample with a note. */
bool wait_notes__find(const struct event_table *events, const struct record *record,
		      struct sample *sample);

struct wait_note wait_note__decode(const struct sample *sample);
/* `sample` gives the event, the time and any callchain. */
void wait_note__encode(const struct wait_note *note, struct sample sample, struct strbuf *out);

/* Where the bytes for `memory` lie; 0 if the call needs none. */
u64 wait_site__memory_address(const struct wait_site *site);
/* Whether the site is a futex that other processes may have too. */
bool wait_site__may_be_shared(const struct wait_site *site);
/* Whether it is waited on in the way that one of glibc's mutexes is. */
bool wait_site__may_be_mutex(const struct wait_site *site);
/*
 * A futex's owner is what the memory would mean in one of glibc's mutexes, so it must be checked.
 */
struct wait_object wait_site__object(const struct wait_site *site, u64 seen_ns);
