/*
 * parts KIND [SECONDS]: divides its time between two functions, and prints the CPU time of each.
 * It first prints "ready" and waits for its input to end, so that a profiler can attach.
 * Functions are named as in callers.c.
 */
#include "tests/workloads/work.h"

#include <fcntl.h>

enum {
	STEPS = 400000,
	DEPTH = 1000,
	FRAME_SIZE = 1024,
	THREADS_IN_A_TURN = 50
};

#define SHORT_THREAD_SECONDS 0.0007

struct part {
	const char *name;
	void (*run)(double seconds);
	double seconds;
};

static int zeroes;

FUNCTION void first_from_turn(double seconds)
{
	for_cpu_seconds(seconds) spin(STEPS);
	STAY("first");
}

FUNCTION void second_from_turn(double seconds)
{
	for_cpu_seconds(seconds) spin(STEPS);
	STAY("second");
}

FUNCTION void reading_from_turn(double seconds)
{
	static char buffer[8 << 20];

	for_cpu_seconds(seconds)
	{
		if (read(zeroes, buffer, sizeof(buffer)) < 0)
			err(1, "/dev/zero");
	}
}

static struct part first = { .name = "first_from_turn", .run = first_from_turn };
static struct part second = { .name = "second_from_turn", .run = second_from_turn };
static struct part reading = { .name = "reading_from_turn", .run = reading_from_turn };

/* Turns last for many sampling periods, so that chance adds little to a profile's error. */
FUNCTION void turn(struct part *part, double seconds)
{
	double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);

	part->run(seconds);
	part->seconds += seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
}

FUNCTION void split_from_main(void)
{
	turn(&first, 0.15);
	turn(&second, 0.05);
	STAY("split");
}

FUNCTION void kernel_from_main(void)
{
	turn(&reading, 0.15);
	turn(&second, 0.05);
	STAY("kernel");
}

FUNCTION void *short_thread(void *unused)
{
	turn(&second, SHORT_THREAD_SECONDS);
	return NULL;
}

FUNCTION void threads_from_main(void)
{
	turn(&first, THREADS_IN_A_TURN * SHORT_THREAD_SECONDS);
	for (int i = 0; i < THREADS_IN_A_TURN; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, short_thread, NULL);
		pthread_join(thread, NULL);
	}
}

FUNCTION void descend(int depth, struct part *part, double seconds)
{
	char frame[FRAME_SIZE];

	__asm__ volatile("" : : "r"(memset(frame, depth, sizeof(frame))) : "memory");
	if (depth)
		descend(depth - 1, part, seconds);
	else
		turn(part, seconds);
	STAY("descend");
}

FUNCTION void common_from_recursion(void)
{
	descend(DEPTH, &first, 0.45);
	STAY("common");
}

FUNCTION void rare_from_recursion(void)
{
	descend(DEPTH, &second, 0.05);
	STAY("rare");
}

FUNCTION void recursion_from_main(void)
{
	common_from_recursion();
	rare_from_recursion();
	STAY("recursion");
}

int main(int argc, char **argv)
{
	const char *kind = mode_argument(argc, argv, 1, "|split|kernel|threads|recursion|");
	void (*cycle)(void) = !strcmp(kind, "split")	 ? split_from_main
			      : !strcmp(kind, "kernel")	 ? kernel_from_main
			      : !strcmp(kind, "threads") ? threads_from_main
							 : recursion_from_main;
	const struct part *parts[] = { &first, &second, &reading };
	double seconds = argument(argc, argv, 2, 1);

	zeroes = open("/dev/zero", O_RDONLY);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	while (first.seconds + second.seconds + reading.seconds < seconds)
		cycle();
	for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++)
		printf("%s %f\n", parts[i]->name, parts[i]->seconds);
	return 0;
}
