/* Makes one raw sample and its readings into a finished one. Each worker has its own finisher. */
#pragma once

#include "util/runtime/processes.h"
#include "util/unwind/walker.h"

struct sample_finisher {
	const struct machine *machine;
	struct runtime_processes *processes;
	bool keeps_stack_copies;

	struct walker walker;	  /* has the chain of the last sample that had a stack */
	struct readings readings; /* of the sample at hand */
	struct strbuf record;	  /* the last result; empty if the raw record will do */
} __attribute__((aligned(CACHE_LINE)));

/* Returns how the user stack came out. */
enum stack_state sample_finisher__finish(struct sample_finisher *finisher,
					 const struct entry *entry);
void sample_finisher__exit(struct sample_finisher *finisher);
