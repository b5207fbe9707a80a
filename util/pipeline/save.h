#pragma once

#include "util/pipeline/analysis.h"

/*
 * Writes a folded profile out as a recording, with made-up maps and times and with its names. The
 * profile must have kept its samples' processes and threads apart. No file is replaced:
 * `saved_path`, which the caller frees, has a number appended if `path` exists.
 */
MUST_CHECK struct error *analysis__save(const struct analysis *analysis, const char *path,
					char **saved_path);
