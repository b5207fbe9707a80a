/*
 * Makes a stopped thread run a few system calls, in a way that needs no tracer to finish.
 *
 * The stub (see tracee.h) is written to the padding at the end of the process's vDSO, and its frame
 * below the thread's stack. Neither is in use, so until the one request that sets the registers,
 * nothing has changed. After it, the stub makes the calls and returns by itself.
 *
 * The frame is small because stacks such as Go's have only some 800 bytes to spare.
 */
#pragma once

#include "util/sampler/ptrace/thread-status.h"
#include "util/sampler/ptrace/tracee.h"

struct injection {
	const struct stub *stub;
	struct tracee stopped; /* the thread as it was */
	struct tracee resumed; /* the thread as it will be afterwards */
	u64 code, frame;       /* addresses in the process */
	u64 image[STUB_CALLS * STUB_CALL_WORDS + STUB_DATA_SIZE / sizeof(u64) + MOST_SAVED_REGS];
	size_t nr_calls, data_size;
	size_t nr_call_stops;
};

/* 0 if the thread's process has none. */
u64 injection__find_vdso_end(s32 tid);
/* Changes nothing that the thread could notice. False if it cannot be done here and now. */
bool injection__prepare(struct injection *injection, const struct tracee *tracee,
			const struct thread_status *status, u64 vdso_end);
/* Returns the address that the bytes will have. */
u64 injection__add_data(struct injection *injection, const void *bytes, size_t size);
/* The same for an array of the thread's longs. */
u64 injection__add_words(struct injection *injection, const u64 *words, size_t count);
/* The calls after this one are made only if it returns `call->result` or more. */
void injection__add_call(struct injection *injection, const struct call *call);
/* Where a call's first argument will be, so that an earlier call can store it. */
u64 injection__argument_address(const struct injection *injection, size_t call_index);
/* The calls are made once the thread is resumed. */
bool injection__start(struct injection *injection);

enum injection_progress {
	INJECTION_RUNNING,
	INJECTION_DONE,	     /* the thread is back as it was */
	INJECTION_OVERTAKEN, /* a signal handler runs; if it returns, the stub carries on */
};

/* To learn the outcome of calls that are all made, call it at each stop at a system call. */
enum injection_progress injection__follow(struct injection *injection);

/*
 * Call it when a thread that is being followed stops for a signal. If the signal's handler should
 * end the call that the thread was in, it puts the thread back there and returns true. Some of the
 * stub's calls may have been made.
 */
bool injection__yield_to_signal(const struct injection *injection, int signal);

/* Whether the thread is in one of the calls, or leaving it. */
bool injection__is_calling(const struct injection *injection, const struct tracee *tracee);
/* What the thread's own call is to return, not counting the call that the stub is in. */
bool injection__read_total(const struct injection *injection, s64 *total);
