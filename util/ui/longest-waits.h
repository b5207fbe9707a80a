/* The longest single waits, each with its time, thread and stack. */
#pragma once

#include "util/pipeline/analysis.h"

#include <stdio.h>

/* Adds what the list needs to an analysis's options. */
void longest_waits__ask(struct analysis_options *options);
/* The analysis has been sorted. False if it has no waits. */
bool longest_waits__print(const struct analysis *analysis, size_t count, FILE *out);
