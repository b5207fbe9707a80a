/* The parts of a language's allocator that are linked into programs, as far as names can tell. */
#pragma once

#include "util/base/types.h"

bool name__is_of_allocator(const char *name);
