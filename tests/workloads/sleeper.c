/*
 * sleeper naps: sleeps 25 times for 20 ms.
 * sleeper halves: sleeps 300 ms in one function, and spins 300 ms in another.
 * sleeper epoll: waits in epoll_wait between bursts of work, and fails if a wait is interrupted.
 */
#include "work.h"

#include <sys/epoll.h>

FUNCTION void sleeps(unsigned int ms)
{
	usleep(ms * 1000);
	STAY("sleeps");
}

FUNCTION void spins(double seconds)
{
	for_cpu_seconds(seconds) spin(100000);
	STAY("spins");
}

FUNCTION int polls(void)
{
	int fd = epoll_create1(0);
	struct epoll_event event;

	for (int i = 0; i < 400; i++) {
		spin(1000000);
		if (epoll_wait(fd, &event, 1, 1) != 0)
			return 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = mode_argument(argc, argv, 1, "|naps|halves|epoll|");

	for (int i = 0; i < 25 && strcmp(mode, "naps") == 0; i++)
		sleeps(20);
	if (strcmp(mode, "halves") == 0) {
		sleeps(300);
		spins(0.3);
	}
	return strcmp(mode, "epoll") == 0 ? polls() : 0;
}
