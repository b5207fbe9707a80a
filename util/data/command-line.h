/*
 * Finds the profiled command in a recorder's command line, for files that are made to be shared.
 *
 * Any argument may be a secret, and only the recorder knew which of its options take a value. So a
 * word counts as the program only if the recording has a task of that name, and as its script only
 * if all that comes between the two is known to be options of that interpreter.
 */
#pragma once

#include "util/base/interner.h"
#include "util/base/text.h"

/*
 * Adds the program's name and, if it is an interpreter, its script's, both without their folders.
 * Adds nothing if there is no telling. `comms` holds the names of the recorded tasks.
 */
void command_line__add_names(const struct strlist *words, const struct interner *comms,
			     struct strlist *names);

/* Adds the whole command, without the recorder's own words. */
void command_line__add_command(const struct strlist *words, const struct interner *comms,
			       struct strlist *command);
