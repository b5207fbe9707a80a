/* Gets the heap library into a command and all that it starts. */
#pragma once

#include "util/sampler/heap/channel.h"
#include "util/sampler/sampling.h"
#include "util/task/target.h"

/* Refuses what cannot go with --heap. */
MUST_CHECK struct error *heap_sampling__check(const struct sampling_options *options,
					      const struct target_options *target);
/*
 * Fails for a command that the library cannot see into. Otherwise it puts the library into a file,
 * chooses the settings, and adds the variables that the command needs.
 */
MUST_CHECK struct error *heap_library__prepare(const struct sampling_options *options,
					       const char *command, struct heap_settings *settings,
					       struct strlist *environment);
