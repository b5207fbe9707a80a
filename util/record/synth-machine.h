/* Turns a machine's state back into records, so that a file can begin in the middle of a run. */
#pragma once

#include "util/machine/machine.h"

/* Appends records for the kernel's code, and for the living tasks with their names and maps. */
void machine__synthesize(const struct machine *machine, const struct record_builder *builder);
