#include "util/base/pool.h"

#include <assert.h>
#include <sched.h>
#include <signal.h>

enum {
	MOST_WORKERS = 32,
	WORKERS_FOR_JOBS = 2
};

/* One call of pool__run(). */
struct run {
	pool_task *task;
	void *context;
	size_t nr_tasks, nr_started, nr_finished;
	struct run *older;
};

struct pool {
	size_t size;
	pthread_t threads[MOST_WORKERS];
	bool prefers_huge_pages;

	pthread_mutex_t lock; /* guards all that follows */
	pthread_cond_t changed;
	size_t nr_threads, nr_workers_named;
	struct run *newest;
	struct pool_job *jobs; /* not yet taken, oldest first */
	bool closing;
};

static _Thread_local size_t this_worker;

bool thread__start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, previous;

	sigfillset(&all);
	sigdelset(&all, SIGBUS);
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
	pthread_cond_init(&pool->changed, NULL);
	return pool;
}

void pool__prefer_huge_pages(struct pool *pool)
{
	assert(!pool->nr_threads);
	pool->prefers_huge_pages = true;
	memory__prefer_huge_pages();
}

size_t pool__size(const struct pool *pool)
{
	return pool->size;
}

/*
 * Runs one task of the newest run that has any left, going back no further than `oldest`, or else
 * waits for a change. Called with the lock held, which it drops meanwhile.
 */
static void work_or_wait(struct pool *pool, const struct run *oldest)
{
	struct run *run = pool->newest;

	while (run && run->nr_started == run->nr_tasks)
		run = run == oldest ? NULL : run->older;
	if (!run) {
		pthread_cond_wait(&pool->changed, &pool->lock);
		return;
	}

	size_t task = run->nr_started++;

	pthread_mutex_unlock(&pool->lock);
	run->task(run->context, task, this_worker);
	pthread_mutex_lock(&pool->lock);
	if (++run->nr_finished == run->nr_tasks && run->nr_tasks > 1)
		pthread_cond_broadcast(&pool->changed);
}

/* Called with the lock held, which it drops meanwhile. */
static void do_oldest_job(struct pool *pool)
{
	struct pool_job *job = pool->jobs;

	pool->jobs = job->next;
	pthread_mutex_unlock(&pool->lock);
	job->work(job->context);
	pthread_mutex_lock(&pool->lock);
	job->is_done = true;
	pthread_cond_broadcast(&pool->changed);
}

static void *serve(void *argument)
{
	struct pool *pool = argument;

	if (pool->prefers_huge_pages)
		memory__prefer_huge_pages();

	LOCK(&pool->lock);

	for (this_worker = ++pool->nr_workers_named; !pool->closing;) {
		if (pool->jobs)
			do_oldest_job(pool);
		else
			work_or_wait(pool, NULL);
	}
	return NULL;
}

/* `nr_workers` includes the caller. */
static void start_workers(struct pool *pool, size_t nr_workers)
{
	while (pool->nr_threads + 1 < MIN(pool->size, nr_workers) &&
	       thread__start(&pool->threads[pool->nr_threads], serve, pool))
		pool->nr_threads++;
}

void pool__run(struct pool *pool, size_t nr_tasks, pool_task *task, void *context)
{
	if (!pool) {
		for (size_t i = 0; i < nr_tasks; i++)
			task(context, i, 0);
		return;
	}

	LOCK(&pool->lock);
	struct run run = { .task = task,
			   .context = context,
			   .nr_tasks = nr_tasks,
			   .older = pool->newest },
		   **link = &pool->newest;

	pool->newest = &run;
	start_workers(pool, nr_tasks);
	if (nr_tasks > 1)
		pthread_cond_broadcast(&pool->changed);
	while (run.nr_finished < nr_tasks)
		work_or_wait(pool, &run);
	while (*link != &run)
		link = &(*link)->older;
	*link = run.older;
}

/* The link to a job that has not been taken, or else the one at the end of the queue. */
static struct pool_job **link_to(struct pool *pool, const struct pool_job *job)
{
	struct pool_job **link = &pool->jobs;

	while (*link && *link != job)
		link = &(*link)->next;
	return link;
}

void pool_job__start(struct pool_job *job, struct pool *pool, void (*work)(void *context),
		     void *context)
{
	LOCK(&pool->lock);

	*job = (struct pool_job){ .pool = pool, .work = work, .context = context };
	*link_to(pool, NULL) = job;
	start_workers(pool, WORKERS_FOR_JOBS + 1);
	pthread_cond_broadcast(&pool->changed);
}

/* Returns whether its work is still to do. */
static bool take_back_or_wait(struct pool_job *job)
{
	struct pool *pool = TAKE(job->pool);

	if (!pool)
		return false;

	LOCK(&pool->lock);
	struct pool_job **link = link_to(pool, job);

	if (*link) {
		*link = job->next;
		return true;
	}
	while (!job->is_done)
		pthread_cond_wait(&pool->changed, &pool->lock);
	return false;
}

void pool_job__wait(struct pool_job *job)
{
	if (take_back_or_wait(job))
		job->work(job->context);
}

void pool_job__cancel(struct pool_job *job)
{
	take_back_or_wait(job);
}

void pool__delete(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
	for (size_t i = 0; i < pool->nr_threads; i++)
		pthread_join(pool->threads[i], NULL);
	free(pool);
}
