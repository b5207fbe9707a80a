/* split [SECONDS]: 75% under heavy(), through a recursion and an inlined call; 25% under light().
 */
#include "work.h"

#ifndef LEAF
#define LEAF burn
#endif

enum {
	ROUNDS = 437000
};

FUNCTION void LEAF(long rounds)
{
	spin(rounds);
}

static inline __attribute__((always_inline)) void inlined_step(void)
{
	LEAF(3L * ROUNDS);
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
	LEAF(ROUNDS);
	STAY("light");
}

int main(int argc, char **argv)
{
	for_cpu_seconds(argument(argc, argv, 1, 0.3))
	{
		heavy();
		light();
	}
	return 0;
}
