/*
 * Calls one function many times, and prints the nanoseconds of CPU time for a call: FUNCTION COUNT
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The compiler may assume nothing of its callers. */
#ifdef __clang__
#define PROBED static __attribute__((noinline, used))
#else
#define PROBED static __attribute__((noipa, used))
#endif

static long table[64];

PROBED long increment(long value)
{
	return value + 1;
}

PROBED long load(long key)
{
	return table[key % 64] = key;
}

/* Its usual way out follows a branch. */
PROBED long look_up(long key)
{
	if (__builtin_expect(key >= 0, 1))
		return key * 3;
	abort();
}

/* Its return follows a loop. */
PROBED long sum_up(long count)
{
	long sum = 0;

	for (long i = 0; i < (count & 7) + 1; i++)
		sum += table[i];
	return sum;
}

/* It begins with a push, and its return follows a call: the worst case beside a return probe. */
PROBED long wrap(long key)
{
	return load(key) + key;
}

static long allocate(long size)
{
	void *volatile memory = malloc((size_t)(size & 63) + 1);

	free(memory);
	return 0;
}

static double cpu_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		long (*call)(long);
	} shapes[] = { { "increment", increment },
		       { "look_up", look_up },
		       { "sum_up", sum_up },
		       { "wrap", wrap },
		       { "malloc", allocate } };

	for (size_t i = 0; argc == 3 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (strcmp(argv[1], shapes[i].name) != 0)
			continue;

		long count = strtol(argv[2], NULL, 10);
		double start_ns = cpu_time_ns();

		for (long call = 0; call < count; call++)
			shapes[i].call(call);
		printf("%.0f ns a call\n", (cpu_time_ns() - start_ns) / (double)count);
		return 0;
	}
	return 2;
}
