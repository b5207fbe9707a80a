/* cpu-time FILE COMMAND...: writes the CPU seconds of the command and its children to the file. */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	FILE *file = argc > 2 ? fopen(argv[1], "we") : NULL;
	struct rusage usage;
	struct timeval sum;
	pid_t pid;
	int status;

	if (!file)
		errx(2, "usage: cpu-time FILE COMMAND...");
	if (posix_spawnp(&pid, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
	    wait4(pid, &status, 0, &usage) != pid || status != 0)
		errx(1, "%s failed", argv[2]);
	timeradd(&usage.ru_utime, &usage.ru_stime, &sum);
	fprintf(file, "%f\n", (double)sum.tv_sec + (double)sum.tv_usec / 1e6);
	return fclose(file) != 0;
}
