/*
 * await-cpu PID SECONDS: ends once that process has used so much more CPU time. As the command of
 * a recording, it fixes the number of samples, where `sleep` would leave it to the machine's load.
 */
#include "work.h"

int main(int argc, char **argv)
{
	clockid_t clock;
	struct timespec unused;

	if (argc != 3 || clock_getcpuclockid((pid_t)argument(argc, argv, 1, 0), &clock) != 0)
		refuse("no such process, or no time");

	double end = seconds_on(clock) + argument(argc, argv, 2, 0);

	while (clock_gettime(clock, &unused) == 0) {
		if (seconds_on(clock) >= end)
			return 0;
		usleep(2000);
	}
	refuse("the process has ended");
}
