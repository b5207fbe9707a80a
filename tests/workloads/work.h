/* What the workloads share. Their profiles are known by construction. */
#pragma once

#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION static __attribute__((noinline, used))
/* Keeps the call before it from becoming a jump, and like functions from being merged. */
#define STAY(text) __asm__ volatile("/* " text " */" ::: "memory")

static inline double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin(long rounds)
{
	for (long i = 0; i < rounds; i++)
		__asm__ volatile("" : "+r"(i));
}

/* Repeats what follows until this thread has used so much more CPU time. */
#define for_cpu_seconds(seconds)                                            \
	for (double end_ = seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds); \
	     seconds_on(CLOCK_THREAD_CPUTIME_ID) < end_;)

static inline __attribute__((always_inline)) void touch_pages(size_t count)
{
	size_t page = (size_t)getpagesize();
	volatile char *memory = mmap(NULL, count * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, count * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		memory[i * page] = 1;
	munmap((void *)memory, count * page);
}

/* A workload that did nothing instead would let its test pass. */
#define refuse(...) errx(2, __VA_ARGS__)

static inline double argument(int argc, char **argv, int index, double otherwise)
{
	char *end;

	if (index >= argc)
		return otherwise;

	double number = strtod(argv[index], &end);

	if (end == argv[index] || *end)
		refuse("'%s' is not a number", argv[index]);
	return number;
}

/* The argument, which must be one of the modes. Each stands between bars; "||" allows none. */
static inline const char *mode_argument(int argc, char **argv, int index, const char *modes)
{
	const char *mode = index < argc ? argv[index] : "";
	char barred[64];

	snprintf(barred, sizeof(barred), "|%s|", mode);
	if (!strstr(modes, barred))
		refuse("there is no mode '%s'", mode);
	return mode;
}
