/* An observer that notes which goroutine each thread is seen to run. */
#pragma once

#include "util/live/observer.h"

/* It lasts until the thread is seen to run another. */
struct goroutine_turn {
	u64 start_ns, end_ns;
	u64 goroutine;
	s32 pid, tid;
};

struct goroutine_turns {
	struct observer observer;
	VECTOR(struct goroutine_turn) all;
	MAP(s32, size_t) latest; /* by thread */
};

void goroutine_turns__init(struct goroutine_turns *turns);
void goroutine_turns__exit(struct goroutine_turns *turns);
