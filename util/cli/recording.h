/* Making a recording, for each command that makes one. */
#pragma once

#include "util/cli/measuring.h"
#include "util/record/memory-recording.h"
#include "util/record/recorder.h"

struct recording_settings {
	struct live_options live;
	struct recorder_options recorder;
	struct symbol_options symbols;
};

typedef struct recording_settings output_settings;

extern const struct option_spec output_options[];

/* A bare number is milliseconds, as in perf. */
option_setter option__set_wait_threshold;

void recording_settings__exit(struct recording_settings *settings);

/* Records until the target ends or prof is stopped, says how it went, and sets the exit status. */
MUST_CHECK struct error *recording__make(struct recording_settings *settings,
					 struct invocation *invocation);

/* Quietly, since what there is to say of the profile is said when it is shown. */
MUST_CHECK struct error *memory_recording__make(struct memory_recording *made,
						struct recording_settings *settings,
						struct invocation *invocation);
