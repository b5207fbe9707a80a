/* One thread's elapsed time, with each wait replaced by what its waker was doing, and so on. */
#pragma once

#include "util/pipeline/analysis.h"

/* Fails if the options rule a critical path out. Otherwise makes them keep what it needs. */
MUST_CHECK struct error *critical_path__ask(struct analysis_options *options);
/*
 * Stands in for analysis__read_all(). `thread` is a tid, or a command, which stands for the first
 * thread of that name.
 */
MUST_CHECK struct error *critical_path__read(struct analysis *analysis, const char *thread);
