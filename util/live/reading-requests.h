/* The observer that asks the sampler for readings where it finds a runtime or a deep stack. */
#pragma once

#include "util/live/observer.h"
#include "util/runtime/processes.h"
#include "util/sampler/sampler.h"

/* All of it outlives the observer. */
struct reading_requests_setup {
	const struct event_table *events;
	struct sampler *sampler;
	struct runtime_processes *processes; /* NULL if no runtime is to be read */
	/*
	 * It is set to when rounds may be long again: a new runtime is read only once it is seen.
	 */
	_Atomic u64 *hurry_until_ns;
	bool hurries_at_any_exec;
};

#define HURRY_NS (250 * NSEC_PER_MSEC)

struct observer *reading_requests__new(const struct reading_requests_setup *setup);
