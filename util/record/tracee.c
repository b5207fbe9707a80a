#include "util/record/tracee.h"

#include "util/base/file.h"
#include "util/event/proc.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/user.h>

/* `all` is in the order of perf's register numbers. */
static __attribute__((unused)) void pick_registers(struct sample *sample, const u64 *all,
						   u64 *values)
{
	sample->regs = values;
	for (u64 mask = sample->event->attr.sample_regs_user; mask; mask &= mask - 1)
		*values++ = all[__builtin_ctzll(mask)];
}

#if defined(__x86_64__)

enum {
	CODE_SEGMENT_32 = 0x23,
	SYS_CLOSE_32 = 6,
	MEMORY_DEVICES = 1, /* the major number of /dev/zero and /dev/urandom */
	/* The kernel's own code for "restart the call, or fail with EINTR if a handler runs". */
	ERESTARTNOHAND = 514,
};

bool tracee__read_registers(struct sample *sample, u64 values[MOST_SAMPLED_REGS], u64 *sp)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, sample->tid, 0, &r) != 0)
		return false;
	pick_registers(sample, (u64[]){ r.rax, r.rbx,	 r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp,
					r.rip, r.eflags, r.cs,	r.ss,  r.ds,  r.es,  r.fs,  r.gs,
					r.r8,  r.r9,	 r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
		       values);
	sample->regs_abi =
		r.cs == CODE_SEGMENT_32 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
	sample->ip = r.rip;
	*sp = r.rsp;
	return true;
}

static bool is_memory_device(s32 tid, int fd)
{
	AUTO_FREE char *path = format_new(PROC_PATH "/%d/fd/%d", tid, fd);
	struct stat status;

	return stat(path, &status) == 0 && S_ISCHR(status.st_mode) &&
	       major(status.st_rdev) == MEMORY_DEVICES;
}

/* Whether the call moved less than it would have if left alone. Most reads may end early anyway. */
static bool fell_short(s32 tid, const struct user_regs_struct *regs)
{
	if (regs->cs == CODE_SEGMENT_32 || (s64)regs->rax <= 0)
		return false;
	switch (regs->orig_rax) {
	case SYS_write:
	case SYS_sendto:
		return regs->rax < regs->rdx;
	case SYS_read:
		return regs->rax < regs->rdx && is_memory_device(tid, (int)regs->rdi);
	case SYS_getrandom:
		return regs->rax < regs->rsi;
	default:
		return false;
	}
}

static void move_buffer(struct user_regs_struct *regs, u64 bytes)
{
	bool has_descriptor = regs->orig_rax != SYS_getrandom;

	*(has_descriptor ? &regs->rsi : &regs->rdi) += bytes;
	*(has_descriptor ? &regs->rdx : &regs->rsi) -= bytes;
}

static bool has_handler(s32 tid, int signal)
{
	SCOPED(strbuf) status = { 0 };

	if (!signal)
		return false;
	file__read(&status, PROC_PATH "/%d/status", tid);

	const char *caught = strstr(strbuf__str(&status), "\nSigCgt:");

	return !caught || (strtoull(caught + strlen("\nSigCgt:"), NULL, 16) & BIT(signal - 1));
}

/* A descriptor is gone even if close() fails, so that call must never be repeated. */
static bool was_aborted(const struct user_regs_struct *regs)
{
	if (regs->cs == CODE_SEGMENT_32)
		return (s32)regs->rax == -EINTR && regs->orig_rax != SYS_CLOSE_32;
	return (s64)regs->rax == -EINTR && regs->orig_rax != SYS_close;
}

void tracee__mend_call(s32 tid, int signal, struct resumed_transfer *transfer)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, 0, &regs) != 0 || (s32)regs.orig_rax < 0)
		return;
	if (fell_short(tid, &regs) && !has_handler(tid, signal)) {
		*transfer = (struct resumed_transfer){ .done = regs.rax };
		move_buffer(&regs, transfer->done);
	} else if (!was_aborted(&regs)) {
		return;
	}
	regs.rax = (u64)-ERESTARTNOHAND;
	ptrace(PTRACE_SETREGS, tid, 0, &regs);
}

void tracee__follow_transfer(s32 tid, bool is_call_stop, struct resumed_transfer *transfer)
{
	struct user_regs_struct regs;

	if (!transfer->done)
		return;
	if (is_call_stop && !transfer->has_entered) {
		transfer->has_entered = true;
		return;
	}
	if (ptrace(PTRACE_GETREGS, tid, 0, &regs) == 0) {
		bool is_rewound = !is_call_stop && (s64)regs.rax != -ERESTARTNOHAND;

		/* A stop can come after the kernel has stepped back to the call's instruction. */
		if (is_rewound) {
			regs.orig_rax = regs.rax;
			regs.rip += strlen("\x0f\x05");
		}
		move_buffer(&regs, -transfer->done);
		regs.rax = transfer->done + (is_call_stop && (s64)regs.rax > 0 ? regs.rax : 0);
		ptrace(PTRACE_SETREGS, tid, 0, &regs);
	}
	*transfer = (struct resumed_transfer){ 0 };
}

#else

bool tracee__read_registers(struct sample *sample, u64 values[MOST_SAMPLED_REGS], u64 *sp)
{
#if defined(__aarch64__)
	struct user_regs_struct regs;
	struct iovec set = { &regs, sizeof(regs) };
	u64 all[MOST_SAMPLED_REGS];

	if (ptrace(PTRACE_GETREGSET, sample->tid, NT_PRSTATUS, &set) != 0 ||
	    set.iov_len != sizeof(regs))
		return false;
	memcpy(all, &regs, sizeof(all));
	pick_registers(sample, all, values);
	sample->regs_abi = PERF_SAMPLE_REGS_ABI_64;
	sample->ip = regs.pc;
	*sp = regs.sp;
	return true;
#else
	return false;
#endif
}

/* On arm64 the result has overwritten the first argument, so the call cannot be made again. */
void tracee__mend_call(s32 tid, int signal, struct resumed_transfer *transfer)
{
}

void tracee__follow_transfer(s32 tid, bool is_call_stop, struct resumed_transfer *transfer)
{
}

#endif
