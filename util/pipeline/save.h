#pragma once

#include "util/pipeline/analysis.h"

/*
 * Writes a folded profile out as a recording, with made-up maps and times and with its names. The
 * profile must have kept its samples' processes and threads apart.
 */
MUST_CHECK struct error *analysis__save(const struct analysis *analysis, const char *path);
