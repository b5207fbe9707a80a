/* exit-together: 64 threads fault 400 pages each, print their ids, and all exit at once. */
#include "work.h"

#include <sys/prctl.h>

enum {
	NR_THREADS = 64,
	NR_PAGES = 400
};

static pthread_barrier_t all_done;

FUNCTION void *fault(void *unused)
{
	touch_pages(NR_PAGES);
	printf("%d\n", gettid());
	pthread_barrier_wait(&all_done);
	return NULL;
}

int main(void)
{
	pthread_t threads[NR_THREADS];

	/* A huge page of one thread's stack could reach into pages that another has just mapped. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	pthread_barrier_init(&all_done, NULL, NR_THREADS);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], NULL, fault, NULL);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
}
