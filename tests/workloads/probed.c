/*
 * probed N [wait]: calls each function a number of times that follows from N, in the first thread,
 * a second one and a child. With "wait", it prints a line and reads one first.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define _SDT_HAS_SEMAPHORES 1 /* NOLINT: <sys/sdt.h> asks for this name */
#include <sys/sdt.h>

#if __has_attribute(noipa)
#define FUNCTION __attribute__((noipa)) static
#else
/* Clang assumes nothing about a function only if it is weak, and so cannot be static. */
#pragma clang diagnostic ignored "-Wmissing-prototypes"
#define FUNCTION __attribute__((weak))
#endif

unsigned short probed_turn_semaphore __attribute__((section(".probes")));
static volatile long sink;
long watched;

FUNCTION long leaf(long n)
{
	return n + 1;
}

FUNCTION long tail(long n)
{
	return n % 2 ? n : leaf(n + 5);
}

static long (*volatile pointer)(long) = leaf;

FUNCTION long by_pointer(long n)
{
	return pointer(n);
}

__attribute__((cold)) FUNCTION void rare(void)
{
	sink++;
}

FUNCTION long with_cold_part(long n)
{
	if (n % 10 == 0) {
		rare();
		rare();
		return sink * n;
	}
	return n;
}

FUNCTION long by_table(long n)
{
	switch (n % 6) {
	case 0:
		return sink + 3;
	case 1:
		return sink * 7;
	case 2:
		return sink ^ n;
	case 3:
		return sink - n;
	case 4:
		return sink << 2;
	default:
		return 1;
	}
}

FUNCTION long recurse(long depth)
{
	sink = depth ? recurse(depth - 1) : 0;
	return depth;
}

/* Its first instruction has a prefix that the kernel will not probe. */
FUNCTION void locked(long *counter)
{
	__atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST);
}

static inline __attribute__((always_inline)) void always_inlined(long n)
{
	sink += n; /* the inlined line */
}

/* Compilers make such jumps only at some settings. Both leave for by_table() if n < 3. */
#ifdef __aarch64__
#define CONDITIONAL_JUMPS "cbz x0, by_table; cmp x0, 3; b.lt by_table"
#else
#define CONDITIONAL_JUMPS "cmp $0, %rdi; je by_table; cmp $3, %rdi; jl by_table"
#endif

long by_condition(long n);
__asm__(".pushsection .text\n"
	".type by_condition, @function\n"
	"by_condition: " CONDITIONAL_JUMPS "; ret\n"
	".size by_condition, . - by_condition\n"
	".popsection");

FUNCTION void *work(void *count)
{
	for (long i = 0; i < *(long *)count; i++) {
		tail(i);
		by_pointer(i);
		with_cold_part(i);
		by_table(i);
		by_condition(i);
		recurse(4);
		locked(&watched);
		always_inlined(i);
		if (i % 4 == 0) {
			leaf(-i); /* every fourth turn */
			always_inlined(1);
		}
		if (probed_turn_semaphore)
			STAP_PROBE3(probed, turn, (int)-i, "some text", 7);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t thread;

	if (argc > 2 && (puts("ready") < 0 || fflush(stdout) != 0 || getchar() < 0))
		return EXIT_FAILURE;
	/* A child that ends must not take its parent's probes along. */
	for (int i = 0; i < 4; i++)
		if (fork() == 0 || wait(NULL) < 0)
			_exit(EXIT_SUCCESS);
	if (fork() == 0) {
		work(&count);
		_exit(EXIT_SUCCESS);
	}
	pthread_create(&thread, NULL, work, &count);
	work(&count);
	pthread_join(thread, NULL);
	wait(NULL);
	return EXIT_SUCCESS;
}
