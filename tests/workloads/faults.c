/*
 * faults [linger]: five threads, of which the nth touches 1000 * n pages. Each prints its tid and
 * that number. With `linger`, it first waits for SIGUSR1, and leaves the last thread running.
 */
#include "work.h"

#include <signal.h>

enum {
	NR_THREADS = 5,
	PAGES = 1000
};

static bool lingers;

FUNCTION void *fault(void *number)
{
	size_t pages = PAGES * (size_t)number;

	touch_pages(pages);
	dprintf(STDOUT_FILENO, "%d %zu\n", gettid(), pages);
	while (lingers && (size_t)number == NR_THREADS)
		pause();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[NR_THREADS];
	sigset_t go;

	lingers = *mode_argument(argc, argv, 1, "||linger|");
	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	if (lingers)
		sigwaitinfo(&go, NULL);
	for (size_t i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], NULL, fault, (void *)(i + 1));
	for (size_t i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
