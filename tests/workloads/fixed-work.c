/*
 * fixed-work ROUNDS [PERCENT]: does a fixed amount of work, for comparing runs. adjustable() gets
 * half of it, and then so many percent more.
 */
#include "work.h"

enum {
	STEPS = 100000
};

FUNCTION void adjustable(long steps)
{
	spin(steps);
	STAY("adjustable");
}

FUNCTION void steady(long steps)
{
	spin(steps);
	STAY("steady");
}

FUNCTION void minor(long steps)
{
	spin(steps);
	STAY("minor");
}

int main(int argc, char **argv)
{
	long rounds = (long)argument(argc, argv, 1, 1000);
	long extra_steps = (long)(5 * STEPS * argument(argc, argv, 2, 0) / 100);

	for (long i = 0; i < rounds; i++) {
		adjustable(5L * STEPS + extra_steps);
		steady(4L * STEPS);
		minor(STEPS);
	}
	return 0;
}
