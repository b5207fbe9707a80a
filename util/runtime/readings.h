/* Readings as records, and all those of one sample put together. */
#pragma once

#include "util/data/sample.h"
#include "util/runtime/reading.h"
#include "util/symbol/object-script.h"

/* Adds the internal event whose samples hold readings. */
MUST_CHECK struct error *readings__add_event(struct event_table *events, struct event **added);

#define READINGS_EVENT "readings"

static inline bool event__has_readings(const struct event *event)
{
	return event->is_internal && strcmp(event->name, READINGS_EVENT) == 0;
}

/* Appends a reading, which its bytes follow in memory, with the sample's thread, CPU and time. */
void reading__encode(const struct reading *reading, const struct event *event,
		     const struct sample *sample, struct strbuf *out);
/* The reverse. Returns its bytes. */
struct cursor reading__decode(struct reading *reading, const struct sample *sample);

/* All zeroes is none. */
struct readings {
	struct strbuf stack;
	u64 stack_start;
	VECTOR(struct raw_frame) frames;
	bool has_frames; /* even if there are none */
	bool lacks_outer_frames;
	enum script_failure failure;
	u64 skipped_period;
};

/* Empties it for the next sample. */
void readings__reset(struct readings *readings);
/* Takes them in the order in which they were made. */
void readings__add(struct readings *readings, const struct reading *reading, struct cursor bytes);
void readings__exit(struct readings *readings);
