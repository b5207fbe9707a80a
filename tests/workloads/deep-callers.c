/*
 * deep-callers main|thread: two callers with frames of one size reach the same recursion, 1 MB
 * deep. `common` takes 0.6 s and `rare` 0.2 s, and each has a leaf of its own.
 */
#include "work.h"

enum {
	DEPTH = 1000,
	ROUNDS = 4
};

FUNCTION void under_common(void)
{
	for_cpu_seconds(0.6 / ROUNDS) spin(300000);
}

FUNCTION void under_rare(void)
{
	for_cpu_seconds(0.2 / ROUNDS) spin(300000);
}

FUNCTION void dive(int depth, void (*leaf)(void))
{
	volatile char room[1000];

	room[0] = 0;
	if (depth)
		dive(depth - 1, leaf);
	else
		leaf();
	room[1] = room[0];
}

FUNCTION void common(void)
{
	dive(DEPTH, under_common);
	STAY("common");
}

FUNCTION void rare(void)
{
	dive(DEPTH, under_rare);
	STAY("rare");
}

FUNCTION void *run(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		common();
		rare();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (strcmp(mode_argument(argc, argv, 1, "|main|thread|"), "main") == 0)
		run(NULL);
	else if (pthread_create(&thread, NULL, run, NULL) == 0)
		pthread_join(thread, NULL);
}
