/* interrupted [SECONDS]: all the time is in a signal handler that interrupted the leaf victim(). */
#include "work.h"

#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t has_started, is_done;
static double duration;

FUNCTION void in_handler(int number)
{
	if (!has_started || is_done)
		return;
	for_cpu_seconds(duration) spin(100000);
	is_done = true;
}

FUNCTION void victim(void)
{
	for (has_started = true; !is_done;)
		;
}

int main(int argc, char **argv)
{
	struct timeval period = { .tv_usec = 1000 };

	duration = argument(argc, argv, 1, 0.3);
	signal(SIGALRM, in_handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
	victim();
	return 0;
}
