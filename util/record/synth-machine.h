/* Turns a machine's state back into records, so that a file can begin in the middle of a run. */
#pragma once

#include "util/machine/machine.h"

/*
 * Appends the MMAP2 or KSYMBOL record that maps an object. `map` gives the task, the addresses and
 * the protection, and may override the path. The rest is filled in from the object.
 */
void object__synthesize_map(const struct object *object, struct map_record map,
			    const struct record_builder *builder);

/* Appends records for the kernel's code, and for the living tasks with their names and maps. */
void machine__synthesize(const struct machine *machine, const struct record_builder *builder);
