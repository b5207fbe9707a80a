/*
 * The registers of a thread that is stopped under ptrace, and the system call that they show. This
 * is the part of the tracer that depends on the host's architecture.
 */
#pragma once

#include "util/data/sample.h"

enum {
	MOST_SAMPLED_REGS = 33
};

/* Sets the sample's `ip` and, in `values`, the registers that its event asks for. */
bool tracee__read_registers(struct sample *sample, u64 values[MOST_SAMPLED_REGS], u64 *sp);

struct call {
	s64 number; /* the host's, or NO_CALL for one that the host has no number for */
	u64 arguments[3];
	s64 result;
};

enum {
	NO_CALL = -1
};

/* False unless the thread is on its way out of a call. */
bool tracee__read_call(s32 tid, struct call *call);
/* Whether, after a signal handler that ran now, tracee__read_call() could be misled. */
bool tracee__would_lose_call(s32 tid);
/* Makes the thread repeat that call, with these arguments. */
void tracee__repeat_call(s32 tid, const struct call *call);
/* The result of the repeated call, at the stop that ends it. */
s64 tracee__read_result(s32 tid);
/* Makes it look as if `call` had just returned, whether or not the repeated one `has_run`. */
void tracee__end_call(s32 tid, const struct call *call, bool has_run);
