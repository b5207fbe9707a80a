/*
 * A server with little to do: an empty pool, an event loop with no events, and a request that makes
 * 100 short calls and one of 300 ms. A second request waits for the first one's reply. It prints
 * the monotonic time and the time of day, in UTC, at which the long call was about to begin.
 */
#include "work.h"

#include <pthread.h>
#include <sys/epoll.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER, has_reply = PTHREAD_COND_INITIALIZER;

FUNCTION void *pool_thread(void *unused)
{
	pthread_mutex_lock(&mutex);
	for (;;)
		pthread_cond_wait(&has_job, &mutex);
	return NULL;
}

FUNCTION void *event_loop(void *unused)
{
	struct epoll_event event;

	epoll_wait(epoll_create1(0), &event, 1, -1);
	STAY("event_loop");
	return NULL;
}

FUNCTION void await_reply(void)
{
	pthread_mutex_lock(&mutex);
	for (;;)
		pthread_cond_wait(&has_reply, &mutex);
}

FUNCTION void *second_request(void *unused)
{
	await_reply();
	STAY("second_request");
	return NULL;
}

FUNCTION void short_call(void)
{
	usleep(1000);
	STAY("short_call");
}

FUNCTION void long_call(void)
{
	usleep(300000);
	STAY("long_call");
}

FUNCTION void first_request(void)
{
	struct timespec monotonic, real;
	char text[32];

	for (int i = 0; i < 100; i++)
		short_call();
	clock_gettime(CLOCK_MONOTONIC, &monotonic);
	clock_gettime(CLOCK_REALTIME, &real);
	long_call();
	strftime(text, sizeof(text), "%FT%T", gmtime(&real.tv_sec));
	printf("%ld.%09ld %s.%09ldZ\n", monotonic.tv_sec, monotonic.tv_nsec, text, real.tv_nsec);
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, pool_thread, NULL);
	pthread_create(&thread, NULL, event_loop, NULL);
	pthread_create(&thread, NULL, second_request, NULL);
	first_request();
	return 0;
}
