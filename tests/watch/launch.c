/*
 * The `prof` on the tests' PATH: becomes the real one, with failures.c preloaded. Nothing stands
 * between prof and its caller afterwards, so its pid, parent, signals and descriptors are a user's.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef FOLDER
#define FOLDER "."
#endif

int main(int argc, char **argv)
{
	const char *others = getenv("LD_PRELOAD");
	char *libraries;

	if (asprintf(&libraries, FOLDER "/failures.so%s%s", others ? ":" : "", others ?: "") >= 0) {
		setenv("LD_PRELOAD", libraries, 1);
		free(libraries);
		execv(FOLDER "/prof", argv);
	}
	perror(FOLDER "/prof");
	return 127;
}
