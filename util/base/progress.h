/* A progress bar on stderr. It shows only on a terminal, and only once the work has proved long. */
#pragma once

#include "util/base/types.h"

#include <stdatomic.h>

struct progress {
	const char *title;
	u64 total;
	_Atomic u64 done;
	_Atomic u64 next_draw_ns; /* 0 when the bar is never drawn */
	atomic_bool drawn;
};

void progress__start(struct progress *progress, const char *title, u64 total, bool enabled);
/* Any thread may call this. */
void progress__advance(struct progress *progress, u64 amount);
/* Erases the bar. */
void progress__exit(struct progress *progress);
