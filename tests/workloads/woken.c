/* woken THREADS: starts idle threads, says "ready", and fails unless SIGUSR1 ends its own sleep. */
#include "work.h"

#include <poll.h>
#include <signal.h>

static void handle(int number)
{
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	sigset_t wanted;

	signal(SIGUSR1, handle);
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &wanted, NULL);
	for (int i = (int)argument(argc, argv, 1, 0); i > 0; i--)
		pthread_create(&thread, NULL, idle, NULL);
	pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
	puts("ready");
	fflush(stdout);
	return ppoll(NULL, 0, &(struct timespec){ .tv_sec = 20 }, NULL) == 0;
}
