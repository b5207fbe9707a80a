#include "util/sampler/tracee.h"

#include "util/base/file.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

/* `all` is in the order of perf's register numbers. */
static inline void pick_registers(struct sample *sample, const u64 *all, u64 *values)
{
	sample->regs = values;
	for (u64 mask = sample->event->attr.sample_regs_user; mask; mask &= mask - 1)
		*values++ = all[__builtin_ctzll(mask)];
}

#if defined(__x86_64__)

enum {
	CODE_SEGMENT_32 = 0x23,
	SYS_CLOSE_32 = 6,
	SYSCALL_LENGTH = 2,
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

bool tracee__read_call(s32 tid, struct call *call)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, 0, &regs) != 0 || (s32)regs.orig_rax < 0)
		return false;
	*call = (struct call){ (s64)regs.orig_rax,
			       { regs.rdi, regs.rsi, regs.rdx },
			       (s64)regs.rax };
	if (regs.cs == CODE_SEGMENT_32) {
		call->number = regs.orig_rax == SYS_CLOSE_32 ? SYS_close : NO_CALL;
		call->result = (s32)regs.rax;
	}
	return true;
}

bool tracee__would_lose_call(s32 tid)
{
	return false;
}

static void write_call(s32 tid, struct user_regs_struct *regs, const struct call *call, s64 result)
{
	regs->rdi = call->arguments[0];
	regs->rsi = call->arguments[1];
	regs->rdx = call->arguments[2];
	regs->rax = (u64)result;
	ptrace(PTRACE_SETREGS, tid, 0, regs);
}

void tracee__repeat_call(s32 tid, const struct call *call)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, 0, &regs) == 0)
		write_call(tid, &regs, call, -ERESTARTNOHAND);
}

s64 tracee__read_result(s32 tid)
{
	struct user_regs_struct regs;

	return ptrace(PTRACE_GETREGS, tid, 0, &regs) == 0 ? (s64)regs.rax : 0;
}

void tracee__end_call(s32 tid, const struct call *call, bool has_run)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, 0, &regs) != 0)
		return;
	/* A stop can come after the kernel has stepped back to the call's instruction. */
	if (!has_run && (s32)regs.rax != -ERESTARTNOHAND) {
		regs.orig_rax = regs.rax;
		regs.rip += SYSCALL_LENGTH;
	}
	write_call(tid, &regs, call, call->result);
}

#elif defined(__aarch64__)

#define SVC_0 0xd4000001U

enum {
	CALL_NUMBER_REGISTER = 8
};

/* It fails for a 32-bit thread, whose set is shorter. */
static bool move_set(enum __ptrace_request request, s32 tid, long kind, void *values, size_t size)
{
	struct iovec set = { values, size };

	return ptrace(request, tid, kind, &set) == 0 && set.iov_len == size;
}

static bool get_registers(s32 tid, struct user_regs_struct *regs)
{
	return move_set(PTRACE_GETREGSET, tid, NT_PRSTATUS, regs, sizeof(*regs));
}

bool tracee__read_registers(struct sample *sample, u64 values[MOST_SAMPLED_REGS], u64 *sp)
{
	struct user_regs_struct regs;

	if (!get_registers(sample->tid, &regs))
		return false;
	pick_registers(sample, (const u64 *)&regs, values);
	sample->regs_abi = PERF_SAMPLE_REGS_ABI_64;
	sample->ip = regs.pc;
	*sp = regs.sp;
	return true;
}

static bool is_call_instruction(s32 tid, u64 address)
{
	u32 instruction = 0;

	thread_memory__read(tid, address, &instruction, sizeof(instruction));
	return instruction == SVC_0;
}

static bool set_call_number(s32 tid, int number)
{
	return move_set(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number));
}

/*
 * The result has overwritten the first argument. The kernel keeps a copy, which /proc shows for a
 * thread that is in a call; but by the time of a stop, the thread is in none unless told so. Since
 * 2026, kernels that are told so overwrite their copy as well, and the argument is lost.
 */
static bool read_first_argument(s32 tid, struct call *call)
{
	if (!set_call_number(tid, (int)call->number))
		return false;

	AUTO_FREE char *line = file__read_line(PROC_PATH "/%d/syscall", tid);
	const char *arguments = line && *line != '-' ? strchr(line, ' ') : NULL;

	set_call_number(tid, NO_CALL);
	call->arguments[0] = arguments ? strtoull(arguments, NULL, 16) : 0;
	return arguments && call->arguments[0] != (u64)call->result;
}

bool tracee__read_call(s32 tid, struct call *call)
{
	struct user_regs_struct r;

	if (!get_registers(tid, &r) || !is_call_instruction(tid, r.pc - sizeof(u32)))
		return false;
	*call = (struct call){ (s64)r.regs[CALL_NUMBER_REGISTER],
			       { 0, r.regs[1], r.regs[2] },
			       (s64)r.regs[0] };
	return read_first_argument(tid, call);
}

/* A return from the handler would look like one from the call, with another first argument. */
bool tracee__would_lose_call(s32 tid)
{
	struct user_regs_struct regs;

	return get_registers(tid, &regs) && (is_call_instruction(tid, regs.pc) ||
					     is_call_instruction(tid, regs.pc - sizeof(u32)));
}

static void write_call(s32 tid, const struct call *call, u64 first_register, s64 nr_steps)
{
	struct user_regs_struct r;

	if (!get_registers(tid, &r))
		return;
	r.regs[0] = first_register;
	r.regs[1] = call->arguments[1];
	r.regs[2] = call->arguments[2];
	r.pc += (u64)nr_steps * sizeof(u32);
	move_set(PTRACE_SETREGSET, tid, NT_PRSTATUS, &r, sizeof(r));
}

void tracee__repeat_call(s32 tid, const struct call *call)
{
	write_call(tid, call, call->arguments[0], -1);
}

s64 tracee__read_result(s32 tid)
{
	struct user_regs_struct r;

	return get_registers(tid, &r) ? (s64)r.regs[0] : 0;
}

void tracee__end_call(s32 tid, const struct call *call, bool has_run)
{
	write_call(tid, call, (u64)call->result, has_run ? 0 : 1);
}

#else /* prof builds on other hosts too, but takes no samples with ptrace there. */

bool tracee__read_registers(struct sample *sample, u64 values[MOST_SAMPLED_REGS], u64 *sp)
{
	return false;
}

bool tracee__read_call(s32 tid, struct call *call)
{
	return false;
}

bool tracee__would_lose_call(s32 tid)
{
	return false;
}

void tracee__repeat_call(s32 tid, const struct call *call)
{
}

s64 tracee__read_result(s32 tid)
{
	return 0;
}

void tracee__end_call(s32 tid, const struct call *call, bool has_run)
{
}

#endif
