/* The sort keys for system calls. */
#pragma once

#include "util/hist/sort.h"

extern const struct sort_key syscall_keys[];
