/* Where threads begin, as far as names can tell. */
#pragma once

#include "util/symbol/object.h"

bool name__starts_threads(const char *name);
/* Whether it calls main and starts threads from functions that lose their names if stripped. */
bool object__starts_threads(const struct object *object);
