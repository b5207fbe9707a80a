/* Follows waits in BPF, for those who may use it, in place of the kernel's switch records. */
#pragma once

#include "util/sampler/extension.h"

/* When it last saw a flood; 0 if never, or if `extension` is NULL. */
u64 wait_extension__last_flood_ns(const struct extension *extension);
