/*
 * The one place that everything goes through on its way to stderr, errors aside. Like stderr, it
 * belongs to the whole process.
 */
#pragma once

#include "util/base/types.h"

/* One line about something that does not stop the command, but that the user must know. */
PRINTF(1) void notice(const char *format, ...);
/* The same for what is only good to know, which -q hides. */
PRINTF(1) void hint(const char *format, ...);

void diagnostics__set_quiet(bool is_quiet);
bool diagnostics__are_quiet(void);
