/* Copies the calling thread's registers and stack, as the kernel would. prof unwinds them. */
#include "util/sampler/heap/library/library.h"

#include "util/task/thread-memory.h"

#include <sys/auxv.h>

/* The kernel maps nothing else this close below the first thread's stack. */
#define FIRST_STACK_GAP (128 * MIB)
#define LARGEST_THREAD_STACK (1024 * MIB)
#define SMALLEST_PAGE (4 * KIB)

static u64 first_stack_top;
static pthread_t first_thread; /* whose own data lies elsewhere */
/*
 * From here up to the thread's own data, which ends its stack, all has been shown to be readable.
 */
static THREAD_LOCAL u64 readable_from;
static u8 other_stack[LARGEST_READ_STACK];

/* glibc's: the stack pointer at the start. NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*) */
extern __attribute__((weak)) void *__libc_stack_end;

void stacks__init(void)
{
	first_stack_top =
		&__libc_stack_end ? (u64)__libc_stack_end + 2 * sizeof(u64) : getauxval(AT_RANDOM);
	first_thread = pthread_self();
}

/* The kernel reads the set before it refuses the request. */
static bool is_readable(u64 address)
{
	return syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(u64)) != 0 && errno == EINVAL;
}

/* 0 if it is not the thread's own, but a coroutine's or a signal handler's. */
static u64 find_top(u64 sp)
{
	u64 top = (u64)pthread_self();

	if (first_stack_top - sp < FIRST_STACK_GAP)
		return first_stack_top;
	if (top - sp > LARGEST_THREAD_STACK || pthread_equal(pthread_self(), first_thread))
		return 0;
	readable_from = readable_from ?: top - top % SMALLEST_PAGE;
	for (; readable_from > sp; readable_from -= SMALLEST_PAGE)
		if (!is_readable(readable_from - SMALLEST_PAGE))
			return 0;
	return top;
}

static struct iovec find_stack(const struct turn *turn, u64 sp)
{
	u64 top = find_top(sp);

	if (top)
		return (struct iovec){ .iov_base = (void *)sp,
				       .iov_len = MIN(top - sp, DEEPEST_HEAP_STACK) };
	return (struct iovec){ .iov_base = other_stack,
			       .iov_len = thread_memory__read(turn->message.tid, sp, other_stack,
							      sizeof(other_stack)) };
}

bool stacks__send(struct turn *turn, const struct heap_note *note)
{
	u64 registers[NR_HEAP_REGISTERS] = { 0 };

#if defined(__x86_64__)
	__asm__ volatile(
		"mov %%rbx, 0(%0); mov %%rbp, 8(%0); mov %%rsp, 16(%0)\n"
		"mov %%r12, 32(%0); mov %%r13, 40(%0); mov %%r14, 48(%0); mov %%r15, 56(%0)\n"
		"lea 0(%%rip), %%rax; mov %%rax, 24(%0)"
		:
		: "r"(registers)
		: "rax", "memory");
#elif defined(__aarch64__)
	__asm__ volatile("stp x19, x20, [%0]; stp x21, x22, [%0, 16]; stp x23, x24, [%0, 32]\n"
			 "stp x25, x26, [%0, 48]; stp x27, x28, [%0, 64]; stp x29, x30, [%0, 80]\n"
			 "mov x9, sp; adr x10, .; stp x9, x10, [%0, 96]"
			 :
			 : "r"(registers)
			 : "x9", "x10", "memory");
#endif
	scripts__send(turn, registers);

	const struct iovec parts[] = { { .iov_base = (void *)note, .iov_len = sizeof(*note) },
				       { .iov_base = registers, .iov_len = sizeof(registers) },
				       find_stack(turn, registers[HEAP_SP]) };

	return turn__send(turn, HEAP_MESSAGE_NOTE, parts, COUNT_OF(parts));
}
