/*
 * The registers of a thread that is stopped under ptrace, and the system call that they show. This
 * is the part of the tracer that depends on the host's architecture.
 */
#pragma once

#include "util/data/sample.h"

#include <sys/user.h>

#if defined(__x86_64__) || defined(__aarch64__)
typedef struct user_regs_struct host_registers;
#else
typedef u64 host_registers;
#endif

/* A copy of a stopped thread's registers. Changes take effect with tracee__write(). */
struct tracee {
	s32 tid;
	host_registers regs;
};

bool tracee__read(struct tracee *tracee, s32 tid);
bool tracee__write(const struct tracee *tracee);
u64 tracee__ip(const struct tracee *tracee);
u64 tracee__sp(const struct tracee *tracee);
/* These two are 0 for a 32-bit thread. */
u64 tracee__frame_pointer(const struct tracee *tracee);
u64 tracee__thread_pointer(const struct tracee *tracee);

enum {
	MOST_SAMPLED_REGS = 33,
	NR_CALL_ARGUMENTS = 6,
	NO_CALL = -1,
};

/* Sets the sample's `ip` and, in `values`, the registers that its event asks for. */
void tracee__fill_sample(const struct tracee *tracee, struct sample *sample,
			 u64 values[MOST_SAMPLED_REGS]);

struct call {
	s64 number; /* the host's, or NO_CALL for one that the host has no number for */
	u64 arguments[NR_CALL_ARGUMENTS];
	s64 result;
};

/* False unless the thread is on its way out of a call. */
bool tracee__read_call(const struct tracee *tracee, struct call *call);
/* Whether, after a signal handler that ran now, tracee__read_call() could be misled. */
bool tracee__would_lose_call(const struct tracee *tracee);
/* Makes the thread repeat the call that it is leaving. */
void tracee__repeat_call(struct tracee *tracee, const struct call *call);
/* Whether a call that is to be repeated fails with EINTR after all, if a signal handler runs. */
bool tracee__repeat_yields_to_handlers(void);
/* What the call that the thread is leaving returns. */
s64 tracee__result(const struct tracee *tracee);
/* Makes it look as if the thread were leaving a call of this number, with this result. */
void tracee__set_result(struct tracee *tracee, const struct call *call);

/*
 * A stub is code that makes system calls and then puts the thread back as it was. It works from a
 * frame on the stack, which is made of the thread's words:
 *
 *   STUB_CALLS times: a call's number, its arguments, and the least result that lets the stub go on
 *   STUB_DATA_SIZE bytes for the calls to point at
 *   the saved registers, starting with that for a result, to which positive results are added
 */
#define STUB_CALLS 3
#define STUB_CALL_WORDS 8
#define STUB_DATA_SIZE 128

enum {
	MOST_SAVED_REGS = 14
};

struct stub {
	const u8 *start, *after_call, *end;
	size_t word_size;
	size_t red_zone;     /* bytes between the frame and the thread's own stack */
	bool restores_all;   /* otherwise it loses a scratch register */
	const size_t *saved; /* offsets into host_registers */
	size_t nr_saved;
	long timer_create, timer_settime, timer_delete; /* the calls' numbers */
};

/* NULL if the thread's state would not survive a system call. */
const struct stub *tracee__stub(const struct tracee *tracee);
const struct stub *stub__of_host(void);
/* Does to the registers what the kernel would on resuming: it may restart a call. */
void tracee__leave_kernel(struct tracee *tracee);
void tracee__enter_stub(struct tracee *tracee, u64 code, u64 frame);
/* Makes a call in this thread, numbered as in the stub's ABI. Returns its result, or -errno. */
long stub__try_call(const struct stub *stub, long number, long first_argument);
