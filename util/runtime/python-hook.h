/* A temporary folder from which a starting Python loads the hook in util/runtime/hooks/python. */
#pragma once

#include "util/base/error.h"

/* All zeroes has no folder. */
struct python_hook {
	char *folder;
	int descriptor;
	char *path; /* to the folder, for PYTHONPATH */
};

/* Unless `is_inherited`, the first Python takes the path out of its environment again. */
MUST_CHECK struct error *python_hook__unpack(struct python_hook *hook, bool is_inherited);
/* Removes the folder. */
void python_hook__exit(struct python_hook *hook);
