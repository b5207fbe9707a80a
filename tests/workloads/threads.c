/*
 * threads COUNT [idle|zombie|churn]: keeps COUNT idle threads and one busy one, and prints "ready".
 * With `idle` there is no busy one. With `zombie` the leader then exits; with `churn` it keeps
 * starting short threads.
 */
#include "work.h"

FUNCTION void *idle(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

FUNCTION void *busy(void *unused)
{
	for (;;) {
		spin(3000000);
		usleep(2000);
	}
	return NULL;
}

FUNCTION void *brief(void *unused)
{
	spin(20000000);
	return NULL;
}

int main(int argc, char **argv)
{
	const char *mode = mode_argument(argc, argv, 2, "||idle|zombie|churn|");
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 32768);
	pthread_attr_setguardsize(&small, 0);
	for (int i = 0; i < (int)argument(argc, argv, 1, 0); i++)
		if (pthread_create(&thread, &small, idle, NULL) != 0)
			return 1;
	if (strcmp(mode, "idle") != 0) {
		pthread_create(&thread, NULL, busy, NULL);
		pthread_setname_np(thread, "b) PPid:\t7\n\\");
	}
	dprintf(STDOUT_FILENO, "ready\n");
	if (strcmp(mode, "zombie") == 0)
		pthread_exit(NULL);
	while (strcmp(mode, "churn") == 0 && pthread_create(&thread, NULL, brief, NULL) == 0)
		pthread_join(thread, NULL);
	idle(NULL);
}
