/* split [SECONDS]: 75% under heavy(), through a recursion and an inlined call; 25% under light().
 */
#include "work.h"

#ifndef LEAF
#define LEAF burn
#endif

/* For this turn. */
static long light_length = 100000;

FUNCTION void LEAF(long rounds)
{
	spin(rounds);
}

static inline __attribute__((always_inline)) void inlined_step(void)
{
	LEAF(3 * light_length);
	STAY("inlined");
}

FUNCTION void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		inlined_step();
	STAY("recurse");
}

FUNCTION void heavy(void)
{
	recurse(5);
	STAY("heavy");
}

FUNCTION void light(void)
{
	LEAF(light_length);
	STAY("light");
}

/*
 * Turns take 4 to 12 ms. Even ones would fall in step with the samples on some processors, and
 * shorter ones would leave the shares to chance.
 */
int main(int argc, char **argv)
{
	double start = seconds_on(CLOCK_THREAD_CPUTIME_ID), seconds = argument(argc, argv, 1, 0.3);

	for (double used = 0, all_rounds = 0; used < seconds;) {
		heavy();
		light();
		all_rounds += (double)light_length;
		used = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;

		double turn = 0.004 + 0.008 * drand48(), left = seconds - used;

		/* gVisor's clock stands still for 10 ms at a time. */
		if (used > 0)
			light_length = 1 + (long)(all_rounds / used * (turn < left ? turn : left));
	}
	return 0;
}
