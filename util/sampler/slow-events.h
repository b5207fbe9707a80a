/*
 * Samples that are dropped, because stops replace them, still cost their interrupts. An inherited
 * event's rate cannot be changed, so while nearly all of its samples are dropped, a copy with a low
 * rate takes its place. Whatever else runs meanwhile is still sampled, and ends that state.
 */
#pragma once

#include "util/event/rings.h"
#include "util/sampler/sampler.h"

/* All zeroes has no copies, and does nothing. */
struct slow_events {
	struct evlist *list;
	VECTOR(struct evsel *) originals;
	int_vector fds;
	int score; /* rises with dropped samples, and falls with others */
	bool is_enabled, are_in_use, has_just_switched;
};

/* Copies one of the open events, if that can be done. */
void slow_events__add(struct slow_events *slow, const struct sampler_setup *setup,
		      const struct rings *rings, u32 index);
void slow_events__exit(struct slow_events *slow);
void slow_events__set_enabled(struct slow_events *slow, bool enabled);

void slow_events__note_sample(struct slow_events *slow, bool is_dropped);
/* It may be over before the low rate has sampled it. */
void slow_events__note_new_program(struct slow_events *slow);
/* Switches, if what has been noted calls for it. */
void slow_events__review(struct slow_events *slow);
