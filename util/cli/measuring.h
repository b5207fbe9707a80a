/* The options that commands which measure something share. */
#pragma once

#include "util/cli/options.h"
#include "util/live/live.h"

typedef struct evlist event_settings;
typedef struct event_levels level_settings;
typedef struct target_options target_settings;
typedef struct run_options run_settings;
typedef struct sampling_options sampling_settings;
typedef struct sampling_options
	copying_settings; /* stacks, and the buffers that they pass through */

typedef struct sampling_options heap_settings;

/* A number above 0, or "max". */
option_setter option__set_frequency;

extern const struct option_spec event_options[], level_options[], target_options[], run_options[],
	sampling_options[], copying_options[], heap_options[];

/* Takes the operands as the command to run, if there are any. */
void target__take_command(struct target_options *target, const struct invocation *invocation);
/* As in perf, naming no target means -a. */
void target__default_to_system(struct target_options *target);
