/*
 * states: 12 threads wait for work, while two share one CPU and then sleep. One of those two is
 * "before" for the first half of its work and "after" for the second.
 */
#include "work.h"

#include <sched.h>
#include <sys/prctl.h>

enum {
	NR_IDLE = 12
};

FUNCTION void *awaits_work(void *unused)
{
	prctl(PR_SET_NAME, "pool");
	pause();
	return NULL;
}

FUNCTION void computes(void)
{
	for_cpu_seconds(0.03)
	{
		spin(100000);
	}
}

FUNCTION void naps(void)
{
	usleep(40000);
	STAY("naps");
}

FUNCTION void *renames(void *unused)
{
	prctl(PR_SET_NAME, "before");
	computes();
	prctl(PR_SET_NAME, "after");
	computes();
	naps();
	return NULL;
}

int main(void)
{
	pthread_t thread;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int i = 0; i < NR_IDLE; i++)
		pthread_create(&thread, NULL, awaits_work, NULL);
	pthread_create(&thread, NULL, renames, NULL);
	computes();
	naps();
	pthread_join(thread, NULL);
	return 0;
}
