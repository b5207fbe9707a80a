/*
 * At Yama's scope 1, a process can be traced by its ancestors, and by the descendants of the one
 * that it names. prof's tracer is no ancestor of the command, but prof is. So prof itself stops one
 * of the command's descendants for a moment, and has it name prof, as the command does before its
 * exec.
 */
#pragma once

#include "util/base/types.h"

/* Whether a tracer that is prof's child needs that. */
bool yama__bars_tracer(void);
/*
 * Takes a few milliseconds at most. False if it should be tried again later, as the thread did not
 * run in that time; true also if it can never be done.
 */
bool yama__admit_tracer(s32 tid);
