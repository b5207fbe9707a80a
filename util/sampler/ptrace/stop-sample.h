/* Makes a sample of a thread that is stopped under ptrace. */
#pragma once

#include "util/runtime/thinning.h"
#include "util/sampler/ptrace/tracee.h"
#include "util/sampler/thread-reader.h"

enum {
	/* A sample stops its thread for some 50 µs. An odd rate is out of step with timers. */
	DEFAULT_STOP_FREQUENCY = 251,
	HIGHEST_STOP_FREQUENCY = 5000,
	MOST_CHAINED_FRAMES = 127,
};

/* What is kept from one of a thread's samples to the next. All zeroes at first, and after exec. */
struct stop_history {
	u64 stack_top;
	size_t script_size; /* what its last frames took to read */
	struct thinning thinning;
};

/* The caller sets the sample's event, thread, CPU, time and period. */
struct stop_sample {
	struct sample sample;
	u64 registers[MOST_SAMPLED_REGS];
	u64 chain[1 + MOST_CHAINED_FRAMES];
};

/*
 * Fills in the rest, and appends its readings. Of very deep stacks only some are read, and get a
 * longer period; for the others it returns false.
 */
bool stop_sample__read(struct stop_sample *taken, struct thread_reader *reader,
		       const struct tracee *tracee, struct stop_history *history,
		       struct strbuf *out);
