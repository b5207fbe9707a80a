/* Writes finished batches to a recording, and notes their addresses so that those can be named. */
#pragma once

#include "util/live/live.h"
#include "util/record/record-output.h"

struct recorder;

/* Creates the file under a temporary name. The arguments must outlive the recorder. */
MUST_CHECK struct error *recorder__open(const struct recorder_options *options,
					const struct sampling_options *sampling, struct live *live,
					struct pool *pool, struct recorder **opened);
void recorder__delete(struct recorder *recorder);
DEFINE_AUTO(recorder)

/* Call it once the workload has started: this is when the file takes the old one's place. */
MUST_CHECK struct error *recorder__begin(struct recorder *recorder);
MUST_CHECK struct error *recorder__add(struct recorder *recorder, struct batch *batch);
MUST_CHECK struct error *recorder__finish(struct recorder *recorder);
/* Of the last file. */
const struct recording_summary *recorder__summary(const struct recorder *recorder);
