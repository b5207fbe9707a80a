/* Reads the stack and the script frames of a thread that stands still, from outside. */
#pragma once

#include "util/runtime/script-reader.h"
#include "util/sampler/sampling.h"

struct thread_reader {
	const struct event *readings;
	u32 most_frames;
	bool reads_deep_stacks;
	MAP(s32, struct script_layout) layouts; /* by pid */
	struct script_reader *scripts;		/* NULL until it is needed */
	struct strbuf stack;
};

/* Where a thread stands. */
struct thread_place {
	struct script_registers registers;
	u64 depth; /* of its stack in bytes, if it is to be read past the sample's copy */
};

/* Adds the event that its readings have. */
MUST_CHECK struct error *thread_reader__init(struct thread_reader *reader,
					     const struct sampling_options *options,
					     struct event_table *events);
void thread_reader__exit(struct thread_reader *reader);
/* NULL for none. */
void thread_reader__set_layout(struct thread_reader *reader, s32 pid,
			       const struct script_layout *layout);

/*
 * Gives the sample a copy of the stack, which lasts until the next call, and appends its readings.
 * Returns how many bytes were read for its script frames.
 */
size_t thread_reader__read(struct thread_reader *reader, const struct thread_place *place,
			   struct sample *sample, struct strbuf *out);
/* Call it if those readings are dropped. */
void thread_reader__forget(struct thread_reader *reader);
/* Whether a running thread seems to be in a script, or hides from the reader. It is only a hint. */
bool thread_reader__may_be_in_script(struct thread_reader *reader, const struct sample *sample);

/* What serves as the thread pointer of a thread whose registers cannot be had, or 0. */
u64 thread__find_pointer(s32 tid);
/*
 * Where the stack of a process's first thread begins, or 0. Any other's ends at its thread pointer.
 */
u64 process__stack_top(s32 pid);
