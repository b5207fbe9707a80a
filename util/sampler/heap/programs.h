/* Which programs a heap profile can see into. */
#pragma once

#include "util/base/error.h"

/* Fails, with the reason, for a command that a preloaded library cannot follow. */
MUST_CHECK struct error *heap_program__check(const char *command);
