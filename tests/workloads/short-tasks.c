/*
 * short-tasks threads|processes MICROSECONDS [SECONDS]: spends SECONDS of CPU time in long_task,
 * and then as much in short_task, in tasks that each use MICROSECONDS. It prints the milliseconds
 * of CPU time that all of them used, starts and exits included.
 */
#include "work.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static double task_seconds;

FUNCTION void long_task(double seconds)
{
	for_cpu_seconds(seconds) spin(100000);
	STAY("long_task");
}

FUNCTION void *short_task(void *unused)
{
	for_cpu_seconds(task_seconds) spin(30000);
	STAY("short_task");
	return NULL;
}

static void run_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, short_task, NULL) != 0)
		refuse("cannot start a thread");
	pthread_join(thread, NULL);
}

static void run_process(void)
{
	pid_t child = fork();

	if (child < 0)
		refuse("cannot fork");
	if (child == 0) {
		prctl(PR_SET_NAME, "child");
		short_task(NULL);
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

static long used_ms(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
}

int main(int argc, char **argv)
{
	bool forks = strcmp(mode_argument(argc, argv, 1, "|threads|processes|"), "processes") == 0;
	double seconds = argument(argc, argv, 3, 0.5);

	task_seconds = argument(argc, argv, 2, 700) / 1e6;
	long_task(seconds);
	for (long i = 0; i < (long)(seconds / task_seconds); i++)
		(forks ? run_process : run_thread)();
	printf("%ld\n", used_ms(RUSAGE_SELF) + used_ms(RUSAGE_CHILDREN));
	return 0;
}
