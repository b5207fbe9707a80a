/*
 * callers KIND [SECONDS]: spends time under a stack that is hard to unwind. A function named
 * A_from_B is only ever called by the one whose name starts with B, so any stack can be checked.
 * It is meant to be built in several ways: with frame pointers, without unwind tables, with musl.
 */
#include "work.h"

#include <alloca.h>
#include <signal.h>
#include <ucontext.h>

enum {
	STACK_SIZE = 1 << 16,
	LARGER_THAN_A_COPY = 100000
};

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define LEAF(name)               \
	FUNCTION void name(void) \
	{                        \
		spin(500000);    \
		STAY(#name);     \
	}

FUNCTION int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

FUNCTION void library_from_run(void)
{
	static char texts[200][32];

	for (int i = 0; i < 200; i++) {
		char *block = malloc(100 + 50 * (size_t)i);

		snprintf(texts[i], sizeof(*texts), "%d %s", rand(), "text");
		KEEP(memcpy(block, texts, 100 + 20 * (size_t)i));
		free(block);
	}
	qsort(texts, 200, sizeof(*texts), compare);
	STAY("library");
}

LEAF(leaf_from_worker)

FUNCTION void *worker(void *unused)
{
	for_cpu_seconds(0.02) leaf_from_worker();
	return NULL;
}

FUNCTION void thread_from_run(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, NULL);
}

LEAF(leaf_from_handler)

FUNCTION void handler(int number)
{
	leaf_from_handler();
	STAY("handler");
}

FUNCTION void signal_from_run(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	STAY("signal");
}

FUNCTION void altstack_from_run(void)
{
	static char stack[STACK_SIZE];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
	STAY("altstack");
}

LEAF(leaf_from_large)

FUNCTION void large_from_middle(void)
{
	char room[LARGER_THAN_A_COPY];

	KEEP(memset(room, 0, sizeof(room)));
	leaf_from_large();
	STAY("large");
}

FUNCTION void middle_from_big(void)
{
	large_from_middle();
	STAY("middle");
}

FUNCTION void big_from_run(void)
{
	middle_from_big();
	STAY("big");
}

LEAF(leaf_from_sparse)

FUNCTION void sparse_from_run(void)
{
	char untouched[STACK_SIZE / 2];

	KEEP(untouched);
	leaf_from_sparse();
	STAY("sparse");
}

/* Leaves the stack below its caller full of return addresses. */
FUNCTION void decoy(int depth)
{
	if (depth)
		decoy(depth - 1);
	STAY("decoy");
}

FUNCTION void fixed_from_blocked(void)
{
	char stale[512];

	KEEP(stale);
	nanosleep(&(struct timespec){ .tv_nsec = 30000000 }, NULL);
	STAY("fixed");
}

FUNCTION void growing_from_blocked(size_t size)
{
	KEEP(alloca(size));
	nanosleep(&(struct timespec){ .tv_nsec = 30000000 }, NULL);
	STAY("growing");
}

FUNCTION void blocked_from_run(void)
{
	static size_t size = 512;

	decoy(100);
	fixed_from_blocked();
	decoy(100);
	growing_from_blocked(size++);
	STAY("blocked");
}

#ifdef __GLIBC__
LEAF(leaf_from_body)

FUNCTION void body(void)
{
	leaf_from_body();
	STAY("body");
}

FUNCTION void fiber_from_run(void)
{
	static char stack[STACK_SIZE];
	ucontext_t here, there;

	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	there.uc_link = &here;
	makecontext(&there, body, 0);
	swapcontext(&here, &there);
}
#endif

#ifdef __x86_64__
LEAF(leaf_from_bare)
LEAF(leaf_from_lying)
LEAF(leaf_from_mover)

void bare_from_assembly(void), lying_from_assembly(void), scratch_from_assembly(void);
void mover_from_moved(void *top), unlinked_from_skipped(void);

#define ASSEMBLY(name, code)                                                           \
	__asm__(".text; .type " #name ", @function; " #name ": " code "; .size " #name \
		", . - " #name)

/* It has no unwind table, aligns the stack, and holds a decoy where a return address might be. */
ASSEMBLY(bare_from_assembly, "mov %rsp, %rax; push %rbp; sub $64, %rsp; and $-64, %rsp;"
			     "mov %rax, 16(%rsp); lea 2f(%rip), %rbp; mov %rbp, (%rsp);"
			     "mov $500000, %ecx; 1: dec %ecx; jnz 1b; call leaf_from_bare;"
			     "2: mov 16(%rsp), %rsi; mov -8(%rsi), %rbp; mov %rsi, %rsp; ret");
/* Its table leaves out what it pushes. */
ASSEMBLY(lying_from_assembly, ".cfi_startproc; push $1; push $2; push $3; call leaf_from_lying;"
			      "add $24, %rsp; ret; .cfi_endproc");
/* Its frame hangs on a register that only its own helper is known to preserve. */
ASSEMBLY(leaf_from_scratch, "mov $500000, %ecx; 1: dec %ecx; jnz 1b; ret");
ASSEMBLY(scratch_from_assembly, ".cfi_startproc; mov %rsp, %rax; .cfi_def_cfa_register %rax;"
				"and $-64, %rsp; call leaf_from_scratch; mov %rax, %rsp;"
				".cfi_def_cfa_register %rsp; ret; .cfi_endproc");
/* A chain of frame pointers passes from its callee straight to its caller's caller. */
ASSEMBLY(unlinked_from_skipped, "push %rax; call wide_from_unlinked; pop %rax; ret");
ASSEMBLY(mover_from_moved, "push %rbp; mov %rsp, %rbp; mov %rdi, %rsp; call leaf_from_mover;"
			   "leave; ret");

LEAF(leaf_from_wide)

FUNCTION void wide_from_unlinked(void)
{
	char room[LARGER_THAN_A_COPY];

	KEEP(memset(room, 1, sizeof(room)));
	leaf_from_wide();
	STAY("wide");
}

FUNCTION void skipped_from_run(void)
{
	unlinked_from_skipped();
	STAY("skipped");
}

FUNCTION void assembly_from_run(void)
{
	bare_from_assembly();
	lying_from_assembly();
	scratch_from_assembly();
	STAY("assembly");
}

FUNCTION void moved_from_run(void)
{
	static char stack[STACK_SIZE] __attribute__((aligned(16)));

	mover_from_moved(stack + sizeof(stack));
	STAY("moved");
}
#endif

FUNCTION void run_from_main(void (*kind)(void), double seconds)
{
	clockid_t clock = kind == blocked_from_run ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;

	for (double end = seconds_on(clock) + seconds; seconds_on(clock) < end;)
		kind();
}

#define KIND(word)                                    \
	{                                             \
		.name = #word, .run = word##_from_run \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		KIND(library),	KIND(thread),  KIND(signal),  KIND(altstack),
		KIND(big),	KIND(blocked), KIND(sparse),
#ifdef __GLIBC__
		KIND(fiber),
#endif
#ifdef __x86_64__
		KIND(assembly), KIND(moved),   KIND(skipped),
#endif
	};
	const char *kind = argc > 1 ? argv[1] : "";

	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		if (strcmp(kind, kinds[i].name) == 0) {
			run_from_main(kinds[i].run, argument(argc, argv, 2, 0.3));
			return 0;
		}
	}
	refuse("there is no kind '%s'", kind);
}
