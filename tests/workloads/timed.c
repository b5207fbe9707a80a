/*
 * Calls whose numbers and lengths are known: timed MODE [COUNT] [wait]
 * With "wait", it prints a line and reads one first.
 */
#include "work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <setjmp.h>
#include <sys/wait.h>

/* The compiler may assume nothing of its callers. */
#ifdef __clang__
#define PROBED static __attribute__((noinline, used))
#else
#define PROBED static __attribute__((noipa, used))
#endif

enum {
	DEPTH = 5,
	NR_THREADS = 4
};

static long count;
static jmp_buf way_out;

static inline __attribute__((always_inline)) void pass_time(double seconds)
{
	for (double end = seconds_on(CLOCK_MONOTONIC) + seconds; seconds_on(CLOCK_MONOTONIC) < end;)
		spin(20);
}

PROBED long leaf(long value)
{
	STAY("leaf");
	return value + 1;
}

/* It starts with a push, as most functions do. */
PROBED long framed(long value)
{
	__asm__ volatile(""
			 : "+r"(value)
			 :
			 : "memory",
#ifdef __x86_64__
			   "rbx"
#else
			   "cc"
#endif
	);
	return value + 2;
}

PROBED void nap(long milliseconds)
{
	usleep((useconds_t)milliseconds * 1000);
	STAY("nap");
}

PROBED void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		nap(2);
	STAY("descend");
}

/* With `jumps`, the innermost call abandons all of them. */
PROBED void bail(int depth, bool jumps)
{
	if (depth > 1)
		bail(depth - 1, jumps);
	else if (jumps)
		longjmp(way_out, 1);
	STAY("bail");
}

PROBED void jump_to_nap(long milliseconds)
{
	nap(milliseconds + 1);
}

PROBED int jump_to_library(long milliseconds)
{
	return usleep((useconds_t)milliseconds * 1000);
}

PROBED void jump_anywhere(void (*target)(long))
{
	target(1);
}

/* Its loop begins at its first instruction. */
PROBED void count_down(volatile int *left)
{
	while (--*left)
		;
}

/* It has a copy of its own too. */
static void half_inlined(volatile int *total)
{
	*total += 1;
}

static void *call_plainly(void *unused)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum = leaf(framed(sum));
	if (sum != 3 * count)
		refuse("the sum is wrong");
	return NULL;
}

static void call_in_threads(void)
{
	pthread_t threads[NR_THREADS];

	for (int i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], NULL, call_plainly, NULL);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void call_in_child_too(void)
{
	pid_t child = fork();

	call_plainly(NULL);
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

static void recurse(void)
{
	for (long i = 0; i < count; i++)
		descend(DEPTH);
}

/* The naps lie between the calls, where no time may be counted. */
static void abandon_calls(void)
{
	for (volatile long i = 0; i < count; i++) {
		if (!setjmp(way_out))
			bail(DEPTH, true);
		nap(20);

		double start = seconds_on(CLOCK_MONOTONIC);

		bail(DEPTH, false);
		printf("%.0f\n", (seconds_on(CLOCK_MONOTONIC) - start) * 1e9);
	}
}

static void jump(void)
{
	void (*volatile target)(long) = nap;
	void (*volatile copy)(volatile int *) = half_inlined;

	for (long i = 0; i < count; i++) {
		volatile int left = 10;

		jump_to_nap(1);
		jump_to_library(2);
		jump_anywhere(target);
		count_down(&left);
		half_inlined(&left);
		copy(&left);
	}
}

static void load_late(void)
{
	double (*root)(double) = (double (*)(double))dlsym(dlopen("libm.so.6", RTLD_NOW), "cbrt");

	for (long i = 0; i < count; i++)
		root((double)i + 2);
}

PROBED void serve(double seconds)
{
	pass_time(seconds);
}

/* Prints each call's nanoseconds, as the caller sees them. */
static void mix_lengths(void)
{
	double *took = calloc((size_t)count, sizeof(*took));

	for (long i = 0; i < count; i++) {
		double start = seconds_on(CLOCK_MONOTONIC);

		serve(i % 50 == 49 ? 5e-3 : i % 5 == 4 ? 1e-3 : 200e-6);
		took[i] = seconds_on(CLOCK_MONOTONIC) - start;
	}
	for (long i = 0; i < count; i++)
		printf("%.0f\n", took[i] * 1e9);
	free(took);
}

FUNCTION void parse_request(void)
{
	pass_time(200e-6);
}

FUNCTION void between_requests(bool naps)
{
	if (naps)
		nap(5);
	pass_time(200e-6);
}

FUNCTION void rebuild_cache(void)
{
	for_cpu_seconds(0.03) spin(100000);
}

FUNCTION void wait_for_backend(void)
{
	usleep(30000);
	STAY("wait_for_backend");
}

FUNCTION void read_zeroes(void)
{
	static char buffer[1 << 20];
	int zeroes = open("/dev/zero", O_RDONLY);

	for_cpu_seconds(0.03) if (read(zeroes, buffer, sizeof(buffer)) < 0) refuse("cannot read");
	close(zeroes);
}

PROBED void handle_request(void (*cause)(void))
{
	parse_request();
	if (cause)
		cause();
	STAY("handle_request");
}

/* Every hundredth request is slow. */
static void plant(void (*cause)(void))
{
	for (long i = 1; i <= count; i++) {
		handle_request(i % 100 ? NULL : cause);
		between_requests(i % 100 == 50);
	}
}

int main(int argc, char **argv)
{
	const char *mode = mode_argument(
		argc, argv, 1,
		"|plain|threads|fork|recursion|longjmp|jumps|dlopen|mix|slow-cpu|slow-wait|slow-kernel|");

	count = (long)argument(argc, argv, 2, 100);
	if (*mode_argument(argc, argv, 3, "||wait|")) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	if (!strcmp(mode, "plain"))
		call_plainly(NULL);
	else if (!strcmp(mode, "threads"))
		call_in_threads();
	else if (!strcmp(mode, "fork"))
		call_in_child_too();
	else if (!strcmp(mode, "recursion"))
		recurse();
	else if (!strcmp(mode, "longjmp"))
		abandon_calls();
	else if (!strcmp(mode, "jumps"))
		jump();
	else if (!strcmp(mode, "dlopen"))
		load_late();
	else if (!strcmp(mode, "mix"))
		mix_lengths();
	else
		plant(!strcmp(mode, "slow-cpu")	   ? rebuild_cache
		      : !strcmp(mode, "slow-wait") ? wait_for_backend
						   : read_zeroes);
	return 0;
}
