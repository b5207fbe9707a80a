/*
 * fixed-work ROUNDS [PERCENT]: does a fixed amount of work, for comparing runs. adjustable() does
 * half of it, and then so many percent more. Five other functions share the rest equally.
 */
#include "work.h"

enum {
	STEPS = 20000
};

/* Alike in their alignment too, so that a step takes as long in each. */
#define WORKER(name)                                                \
	FUNCTION __attribute__((aligned(64))) void name(long steps) \
	{                                                           \
		spin(steps);                                        \
		STAY(#name);                                        \
	}

WORKER(adjustable)
WORKER(steady_1)
WORKER(steady_2)
WORKER(steady_3)
WORKER(steady_4)
WORKER(steady_5)

int main(int argc, char **argv)
{
	long rounds = (long)argument(argc, argv, 1, 1000);
	long adjusted_steps = (long)(5 * STEPS * (1 + argument(argc, argv, 2, 0) / 100));

	for (long i = 0; i < rounds; i++) {
		adjustable(adjusted_steps);
		steady_1(STEPS);
		steady_2(STEPS);
		steady_3(STEPS);
		steady_4(STEPS);
		steady_5(STEPS);
	}
	return 0;
}
