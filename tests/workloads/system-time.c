/*
 * system-time [SECONDS]: one thread spends 60% of the time in the kernel under reads, 20% in
 * computes, and 20% asleep in sleeps. It prints the milliseconds that this took by the clock.
 */
#include "work.h"

#include <fcntl.h>

FUNCTION void reads(double seconds)
{
	static char buffer[1 << 20];
	int zeroes = open("/dev/zero", O_RDONLY);

	for_cpu_seconds(seconds)
	{
		if (read(zeroes, buffer, sizeof(buffer)) < 0)
			refuse("cannot read /dev/zero");
	}
	close(zeroes);
}

FUNCTION void computes(double seconds)
{
	for_cpu_seconds(seconds) spin(1000000);
	STAY("computes");
}

FUNCTION void sleeps(double seconds)
{
	usleep((useconds_t)(seconds * 1e6));
	STAY("sleeps");
}

int main(int argc, char **argv)
{
	double seconds = argument(argc, argv, 1, 1), began = seconds_on(CLOCK_MONOTONIC);

	reads(0.6 * seconds);
	computes(0.2 * seconds);
	sleeps(0.2 * seconds);
	printf("%.0f\n", (seconds_on(CLOCK_MONOTONIC) - began) * 1000);
	return 0;
}
