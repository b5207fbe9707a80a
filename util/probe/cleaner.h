/* A process that outlives prof, even under kill -9, to undo what the kernel would keep. */
#pragma once

#include "util/base/error.h"

/*
 * Starts one, which has none of prof's descriptors but `kept`. Once `*socket` is shut down or
 * closed, it calls `clean` until that returns true. The socket reaches its end after the first
 * call.
 */
MUST_CHECK struct error *cleaner__start(bool (*clean)(void *context), void *context,
					const int kept[2], int *socket);
