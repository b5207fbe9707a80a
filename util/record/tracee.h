/*
 * A thread that is stopped under ptrace: its registers, and the repair of the system call that the
 * stop broke into. This is the part of the tracer that depends on the host's architecture.
 *
 * To a system call, a stop looks like a signal. The kernel restarts most calls by itself, but some
 * fail with EINTR, and a transfer that has begun returns a short count.
 */
#pragma once

#include "util/data/sample.h"

enum {
	MOST_SAMPLED_REGS = 33
};

/* Sets the sample's `ip` and, in `values`, the registers that its event asks for. */
bool tracee__read_registers(struct sample *sample, u64 values[MOST_SAMPLED_REGS], u64 *sp);

/* The rest of a read or write, which the thread is making as a call of its own. */
struct resumed_transfer {
	u64 done;	  /* bytes moved before the stop; 0 if no transfer is being resumed */
	bool has_entered; /* the second call has begun */
};

/*
 * Makes the call go on as if there had been no stop, unless `signal` has a handler to run. While a
 * transfer is being resumed, the thread must be restarted with PTRACE_SYSCALL.
 */
void tracee__mend_call(s32 tid, int signal, struct resumed_transfer *transfer);
/* Call it at every stop. Once the second call is over, it makes the two look like one. */
void tracee__follow_transfer(s32 tid, bool is_call_stop, struct resumed_transfer *transfer);
