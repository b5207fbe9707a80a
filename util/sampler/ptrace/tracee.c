#include "util/sampler/ptrace/tracee.h"

#include "util/base/file.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* `all` is in the order of perf's register numbers. */
static inline void pick_registers(struct sample *sample, const u64 *all, u64 *values)
{
	sample->regs = values;
	for (u64 mask = sample->event->attr.sample_regs_user; mask; mask &= mask - 1)
		*values++ = all[__builtin_ctzll(mask)];
}

#define TEXT_OF(value) #value
#define TEXT(macro) TEXT_OF(macro)
/*
 * A stub is data to prof. The assembler is told the size of a call, and where the registers are.
 * The symbols are global, as link-time optimisation may move their users to another object.
 */
/* clang-format off */
#define STUB(name, word_size, until_call, after_call)					\
	extern const u8 name##_start[], name##_after_call[], name##_end[];		\
	__asm__(".pushsection .rodata\n"						\
		".globl " #name "_start, " #name "_after_call, " #name "_end\n"		\
		".set .Lcall_size, " TEXT(STUB_CALL_WORDS) " * " #word_size "\n"	\
		".set .Lsaved, " TEXT(STUB_CALLS) " * .Lcall_size + "			\
			TEXT(STUB_DATA_SIZE) "\n"					\
		".balign 8\n"								\
		#name "_start:\n" until_call						\
		#name "_after_call:\n" after_call					\
		".balign 8, 0\n"							\
		#name "_end:\n"								\
		".popsection")
/* clang-format on */
#define REGISTER(name) offsetof(host_registers, name)

#if defined(__x86_64__)

enum {
	CODE_SEGMENT_32 = 0x23,
	SYS_RESTART_SYSCALL_32 = 0,
	SYS_CLOSE_32 = 6,
	SYSCALL_LENGTH = 2,
	/* The kernel's own results for a call that it will restart. */
	ERESTARTSYS = 512,
	ERESTARTNOINTR = 513,
	ERESTARTNOHAND = 514, /* unless a handler runs: then it fails with EINTR */
	ERESTART_RESTARTBLOCK = 516,
};

/* clang-format off */
STUB(stub_64, 8,
     "1: mov (%rbx), %rax\n"
     "   mov 8(%rbx), %rdi; mov 16(%rbx), %rsi; mov 24(%rbx), %rdx\n"
     "   mov 32(%rbx), %r10; mov 40(%rbx), %r8; mov 48(%rbx), %r9\n"
     "   syscall\n",
     "   test %rax, %rax; jle 2f\n"
     "   add %rax, .Lsaved(%rsp)\n"
     "2: add $.Lcall_size, %rbx\n"
     "   cmp -8(%rbx), %rax; jge 1b\n"
     "   add $.Lsaved, %rsp\n"
     "   pop %rax; pop %rbx; pop %rcx; pop %rdx; pop %rsi; pop %rdi\n"
     "   pop %r8; pop %r9; pop %r10; pop %r11; popf\n"
     "   ret $128\n");

/* It passes four arguments, which is enough for timers. */
STUB(stub_32, 4,
     "   .code32\n"
     "1: mov (%edi), %eax\n"
     "   mov 4(%edi), %ebx; mov 8(%edi), %ecx; mov 12(%edi), %edx; mov 16(%edi), %esi\n"
     "   int $0x80\n",
     "   add $.Lcall_size, %edi\n"
     "   cmp -4(%edi), %eax; jge 1b\n"
     "   add $.Lsaved, %esp\n"
     "   pop %eax; pop %ebx; pop %ecx; pop %edx; pop %esi; pop %edi; popf\n"
     "   ret\n"
     "   .code64\n");
/* clang-format on */

static const size_t saved_64[] = { REGISTER(rax), REGISTER(rbx), REGISTER(rcx),	   REGISTER(rdx),
				   REGISTER(rsi), REGISTER(rdi), REGISTER(r8),	   REGISTER(r9),
				   REGISTER(r10), REGISTER(r11), REGISTER(eflags), REGISTER(rip) };
static const size_t saved_32[] = { REGISTER(rax), REGISTER(rbx), REGISTER(rcx),	   REGISTER(rdx),
				   REGISTER(rsi), REGISTER(rdi), REGISTER(eflags), REGISTER(rip) };

static const struct stub stub_64 = {
	.start = stub_64_start,
	.after_call = stub_64_after_call,
	.end = stub_64_end,
	.word_size = sizeof(u64),
	.red_zone = 128,
	.restores_all = true,
	.saved = saved_64,
	.nr_saved = COUNT_OF(saved_64),
	.timer_create = SYS_timer_create,
	.timer_settime = SYS_timer_settime,
	.timer_delete = SYS_timer_delete,
};

static const struct stub stub_32 = {
	.start = stub_32_start,
	.after_call = stub_32_after_call,
	.end = stub_32_end,
	.word_size = sizeof(u32),
	.restores_all = true,
	.saved = saved_32,
	.nr_saved = COUNT_OF(saved_32),
	.timer_create = 259,
	.timer_settime = 260,
	.timer_delete = 263,
};

static bool is_32_bit(const struct tracee *tracee)
{
	return tracee->regs.cs == CODE_SEGMENT_32;
}

bool tracee__read(struct tracee *tracee, s32 tid)
{
	tracee->tid = tid;
	return ptrace(PTRACE_GETREGS, tid, 0, &tracee->regs) == 0;
}

bool tracee__write(const struct tracee *tracee)
{
	return ptrace(PTRACE_SETREGS, tracee->tid, 0, &tracee->regs) == 0;
}

u64 tracee__ip(const struct tracee *tracee)
{
	return tracee->regs.rip;
}

u64 tracee__sp(const struct tracee *tracee)
{
	return tracee->regs.rsp;
}

u64 tracee__frame_pointer(const struct tracee *tracee)
{
	return is_32_bit(tracee) ? 0 : tracee->regs.rbp;
}

u64 tracee__thread_pointer(const struct tracee *tracee)
{
	return is_32_bit(tracee) ? 0 : tracee->regs.fs_base;
}

void tracee__fill_sample(const struct tracee *tracee, struct sample *sample,
			 u64 values[MOST_SAMPLED_REGS])
{
	const host_registers r = tracee->regs;

	pick_registers(sample, (u64[]){ r.rax, r.rbx,	 r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp,
					r.rip, r.eflags, r.cs,	r.ss,  r.ds,  r.es,  r.fs,  r.gs,
					r.r8,  r.r9,	 r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
		       values);
	sample->regs_abi = is_32_bit(tracee) ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
	sample->ip = r.rip;
}

s64 tracee__result(const struct tracee *tracee)
{
	return is_32_bit(tracee) ? (s32)tracee->regs.rax : (s64)tracee->regs.rax;
}

bool tracee__read_call(const struct tracee *tracee, struct call *call)
{
	const host_registers *r = &tracee->regs;

	*call = (struct call){ .number = (s32)r->orig_rax,
			       .arguments = { r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9 },
			       .result = tracee__result(tracee) };
	if (call->number < 0)
		return false;
	if (is_32_bit(tracee)) {
		call->number = call->number == SYS_CLOSE_32 ? SYS_close : NO_CALL;
		return true;
	}
	/* A stop can come after the kernel has stepped back from the address that rcx holds. */
	return r->rcx == r->rip;
}

bool tracee__would_lose_call(const struct tracee *tracee)
{
	return false;
}

void tracee__repeat_call(struct tracee *tracee, const struct call *call)
{
	tracee->regs.rax = (u64)-ERESTARTNOHAND;
}

bool tracee__repeat_yields_to_handlers(void)
{
	return true;
}

void tracee__set_result(struct tracee *tracee, const struct call *call)
{
	tracee->regs.orig_rax = (u64)call->number;
	tracee->regs.rax = (u64)call->result;
}

const struct stub *tracee__stub(const struct tracee *tracee)
{
	return is_32_bit(tracee) ? &stub_32 : &stub_64;
}

void tracee__leave_kernel(struct tracee *tracee)
{
	host_registers *r = &tracee->regs;
	s64 error = (s32)r->orig_rax < 0 ? 0 : -tracee__result(tracee);

	if (error == ERESTARTSYS || error == ERESTARTNOINTR || error == ERESTARTNOHAND) {
		r->rax = r->orig_rax;
		r->rip -= SYSCALL_LENGTH;
	} else if (error == ERESTART_RESTARTBLOCK) {
		r->rax = is_32_bit(tracee) ? SYS_RESTART_SYSCALL_32 : SYS_restart_syscall;
		r->rip -= SYSCALL_LENGTH;
	}
	r->orig_rax = (u64)NO_CALL;
}

void tracee__enter_stub(struct tracee *tracee, u64 code, u64 frame)
{
	host_registers *r = &tracee->regs;

	r->rip = code;
	r->rsp = r->rbx = r->rdi = frame;
	r->rax = 0; /* gVisor goes by this alone to restart a call */
}

const struct stub *stub__of_host(void)
{
	return &stub_64;
}

long stub__try_call(const struct stub *stub, long number, long first_argument)
{
	if (stub == &stub_32) {
		__asm__ volatile("int $0x80"
				 : "+a"(number)
				 : "b"(first_argument), "c"(0), "d"(0), "S"(0)
				 : "r8", "r9", "r10", "r11", "memory");
		return (s32)number;
	}
	return syscall(number, first_argument, 0, 0, 0) < 0 ? -errno : 0;
}

#elif defined(__aarch64__)

#define SVC_0 0xd4000001U

enum {
	CALL_NUMBER_REGISTER = 8,
	STUB_CURSOR_REGISTER = 9,
	FRAME_POINTER_REGISTER = 29,
	/* From the kernel's asm/ptrace.h, which clashes with the C library's headers. */
	REGSET_SVE = 0x405,
	REGSET_STREAMING_SVE = 0x40b,
	REGSET_GUARDED_STACK = 0x410,
};

/*
 * No jump leaves all registers as they are, so x17, which any call may change, is lost. The tracer
 * restores it, unless it has died or a signal handler has run meanwhile. It passes four arguments,
 * which is enough for timers, and changes no flags.
 */
/* clang-format off */
STUB(stub_64, 8,
     "1: ldp x8, x0, [x9]; ldp x1, x2, [x9, 16]; ldr x3, [x9, 32]\n"
     "   svc 0\n",
     "   add x9, x9, .Lcall_size\n"
     "   ldur x1, [x9, -8]\n"
     "   sub x0, x0, x1; tbz x0, 63, 1b\n"
     "   add x17, sp, .Lsaved\n"
     "   ldp x0, x1, [x17]; ldp x2, x3, [x17, 16]; ldp x8, x9, [x17, 32]\n"
     "   ldr x17, [x17, 48]\n"
     "   add sp, sp, .Lsaved + 64\n"
     "   ret x17\n");
/* clang-format on */

/* The last fills the frame up to a multiple of 16 bytes. */
static const size_t saved_64[] = { REGISTER(regs[0]), REGISTER(regs[1]), REGISTER(regs[2]),
				   REGISTER(regs[3]), REGISTER(regs[8]), REGISTER(regs[9]),
				   REGISTER(pc),      REGISTER(sp) };

static const struct stub stub_64 = {
	.start = stub_64_start,
	.after_call = stub_64_after_call,
	.end = stub_64_end,
	.word_size = sizeof(u64),
	.saved = saved_64,
	.nr_saved = COUNT_OF(saved_64),
	.timer_create = SYS_timer_create,
	.timer_settime = SYS_timer_settime,
	.timer_delete = SYS_timer_delete,
};

/* It fails for a 32-bit thread, whose set is shorter. */
static bool move_set(enum __ptrace_request request, s32 tid, long kind, void *values, size_t size)
{
	struct iovec set = { values, size };

	return ptrace(request, tid, kind, &set) == 0 && set.iov_len == size;
}

bool tracee__read(struct tracee *tracee, s32 tid)
{
	tracee->tid = tid;
	return move_set(PTRACE_GETREGSET, tid, NT_PRSTATUS, &tracee->regs, sizeof(tracee->regs));
}

bool tracee__write(const struct tracee *tracee)
{
	host_registers regs = tracee->regs;

	return move_set(PTRACE_SETREGSET, tracee->tid, NT_PRSTATUS, &regs, sizeof(regs));
}

u64 tracee__ip(const struct tracee *tracee)
{
	return tracee->regs.pc;
}

u64 tracee__sp(const struct tracee *tracee)
{
	return tracee->regs.sp;
}

u64 tracee__frame_pointer(const struct tracee *tracee)
{
	return tracee->regs.regs[FRAME_POINTER_REGISTER];
}

u64 tracee__thread_pointer(const struct tracee *tracee)
{
	u64 pointer;

	return move_set(PTRACE_GETREGSET, tracee->tid, NT_ARM_TLS, &pointer, sizeof(pointer))
		       ? pointer
		       : 0;
}

void tracee__fill_sample(const struct tracee *tracee, struct sample *sample,
			 u64 values[MOST_SAMPLED_REGS])
{
	pick_registers(sample, (const u64 *)&tracee->regs, values);
	sample->regs_abi = PERF_SAMPLE_REGS_ABI_64;
	sample->ip = tracee->regs.pc;
}

s64 tracee__result(const struct tracee *tracee)
{
	return (s64)tracee->regs.regs[0];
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

static bool is_after_call(const struct tracee *tracee)
{
	return is_call_instruction(tracee->tid, tracee->regs.pc - sizeof(u32));
}

bool tracee__read_call(const struct tracee *tracee, struct call *call)
{
	*call = (struct call){ .number = (s64)tracee->regs.regs[CALL_NUMBER_REGISTER],
			       .result = tracee__result(tracee) };
	memcpy(call->arguments, tracee->regs.regs, sizeof(call->arguments));
	return is_after_call(tracee) && read_first_argument(tracee->tid, call);
}

/* A return from the handler would look like one from the call, with another first argument. */
bool tracee__would_lose_call(const struct tracee *tracee)
{
	return is_call_instruction(tracee->tid, tracee->regs.pc) || is_after_call(tracee);
}

void tracee__repeat_call(struct tracee *tracee, const struct call *call)
{
	tracee->regs.regs[0] = call->arguments[0];
	tracee->regs.pc -= sizeof(u32);
}

bool tracee__repeat_yields_to_handlers(void)
{
	return false;
}

void tracee__set_result(struct tracee *tracee, const struct call *call)
{
	tracee->regs.regs[0] = (u64)call->result;
}

/* A system call clears most of the SVE registers. */
static bool has_live_vectors(s32 tid, long regset)
{
	struct {
		u32 size, max_size;
		u16 length, max_length, flags, reserved;
	} header;

	return move_set(PTRACE_GETREGSET, tid, regset, &header, sizeof(header)) &&
	       (header.flags & 1);
}

static bool has_guarded_stack(s32 tid)
{
	u64 features;

	return move_set(PTRACE_GETREGSET, tid, REGSET_GUARDED_STACK, &features, sizeof(features)) &&
	       (features & 1);
}

const struct stub *tracee__stub(const struct tracee *tracee)
{
	/* The stub's calls would replace the first argument that a repair of this one needs. */
	bool awaits_repair = tracee__result(tracee) == -EINTR && is_after_call(tracee);

	if (awaits_repair || tracee->regs.sp % 16 || has_live_vectors(tracee->tid, REGSET_SVE) ||
	    has_live_vectors(tracee->tid, REGSET_STREAMING_SVE) || has_guarded_stack(tracee->tid))
		return NULL;
	return &stub_64;
}

/* The kernel has stepped back to a call that it restarts before it stops the thread. */
void tracee__leave_kernel(struct tracee *tracee)
{
}

void tracee__enter_stub(struct tracee *tracee, u64 code, u64 frame)
{
	tracee->regs.pc = code;
	tracee->regs.sp = tracee->regs.regs[STUB_CURSOR_REGISTER] = frame;
}

const struct stub *stub__of_host(void)
{
	return &stub_64;
}

long stub__try_call(const struct stub *stub, long number, long first_argument)
{
	return syscall(number, first_argument, 0, 0, 0) < 0 ? -errno : 0;
}

#else /* prof builds on other hosts too, but takes no samples with ptrace there. */

bool tracee__read(struct tracee *tracee, s32 tid)
{
	return false;
}

bool tracee__write(const struct tracee *tracee)
{
	return false;
}

u64 tracee__ip(const struct tracee *tracee)
{
	return 0;
}

u64 tracee__sp(const struct tracee *tracee)
{
	return 0;
}

u64 tracee__frame_pointer(const struct tracee *tracee)
{
	return 0;
}

u64 tracee__thread_pointer(const struct tracee *tracee)
{
	return 0;
}

void tracee__fill_sample(const struct tracee *tracee, struct sample *sample,
			 u64 values[MOST_SAMPLED_REGS])
{
}

s64 tracee__result(const struct tracee *tracee)
{
	return 0;
}

bool tracee__read_call(const struct tracee *tracee, struct call *call)
{
	return false;
}

bool tracee__would_lose_call(const struct tracee *tracee)
{
	return false;
}

void tracee__repeat_call(struct tracee *tracee, const struct call *call)
{
}

bool tracee__repeat_yields_to_handlers(void)
{
	return false;
}

void tracee__set_result(struct tracee *tracee, const struct call *call)
{
}

const struct stub *tracee__stub(const struct tracee *tracee)
{
	return NULL;
}

void tracee__leave_kernel(struct tracee *tracee)
{
}

void tracee__enter_stub(struct tracee *tracee, u64 code, u64 frame)
{
}

const struct stub *stub__of_host(void)
{
	return NULL;
}

long stub__try_call(const struct stub *stub, long number, long first_argument)
{
	return -ENOSYS;
}

#endif
