#include "util/base/pool.h"

#include <sched.h>
#include <signal.h>

enum {
	MOST_WORKERS = 32
};

struct pool {
	size_t size;
	pthread_t threads[MOST_WORKERS];
	size_t nr_threads;

	pthread_mutex_t lock; /* guards all that follows */
	pthread_cond_t work_ready, work_done;
	size_t nr_workers_named;
	pool_task *run;
	void *context;
	size_t nr_tasks, nr_started, nr_finished;
	bool closing;
};

bool thread__start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, previous;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);

	bool started = pthread_create(thread, NULL, run, argument) == 0;

	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return started;
}

static size_t count_workers(void)
{
	const char *asked = getenv("PROF_WORKERS");
	long count = asked ? strtol(asked, NULL, 10) : 0;
	cpu_set_t allowed;

	if (count <= 0)
		count = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed)
									     : MOST_WORKERS;
	return (size_t)MIN(count, MOST_WORKERS);
}

struct pool *pool__new(void)
{
	struct pool *pool = NEW(struct pool);

	pool->size = count_workers();
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->work_ready, NULL);
	pthread_cond_init(&pool->work_done, NULL);
	return pool;
}

size_t pool__size(const struct pool *pool)
{
	return pool->size;
}

/* Called with the lock held, which it drops around each task. */
static void run_tasks(struct pool *pool, size_t worker)
{
	while (pool->nr_started < pool->nr_tasks) {
		size_t task = pool->nr_started++;

		pthread_mutex_unlock(&pool->lock);
		pool->run(pool->context, task, worker);
		pthread_mutex_lock(&pool->lock);
		if (++pool->nr_finished == pool->nr_tasks)
			pthread_cond_signal(&pool->work_done);
	}
}

static void *serve(void *argument)
{
	struct pool *pool = argument;
	LOCK(&pool->lock);
	size_t worker = ++pool->nr_workers_named;

	for (run_tasks(pool, worker); !pool->closing; run_tasks(pool, worker))
		pthread_cond_wait(&pool->work_ready, &pool->lock);
	return NULL;
}

void pool__run(struct pool *pool, size_t nr_tasks, pool_task *run, void *context)
{
	LOCK(&pool->lock);

	pool->run = run;
	pool->context = context;
	pool->nr_tasks = nr_tasks;
	pool->nr_started = pool->nr_finished = 0;
	while (pool->nr_threads + 1 < MIN(pool->size, nr_tasks) &&
	       thread__start(&pool->threads[pool->nr_threads], serve, pool))
		pool->nr_threads++;
	if (nr_tasks > 1)
		pthread_cond_broadcast(&pool->work_ready);
	run_tasks(pool, 0);
	while (pool->nr_finished < nr_tasks)
		pthread_cond_wait(&pool->work_done, &pool->lock);
}

void pool__delete(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->work_ready);
	pthread_mutex_unlock(&pool->lock);
	for (size_t i = 0; i < pool->nr_threads; i++)
		pthread_join(pool->threads[i], NULL);
	free(pool);
}
