/* The sort keys for samples of memory accesses. */
#pragma once

#include "util/hist/sort.h"

extern const struct sort_key memory_keys[]; /* ended by a zeroed row */
