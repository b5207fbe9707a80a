/*
 * Runs numbered tasks on every core. The caller is worker 0, and other threads start only when a
 * run has more than one task, so small inputs pay nothing for them.
 *
 * PROF_WORKERS in the environment overrides the number of workers.
 */
#pragma once

#include "util/base/memory.h"

#include <pthread.h>

struct pool;

/* `worker` is below pool__size(), and no two tasks of a run have the same one at once. */
typedef void pool_task(void *context, size_t task, size_t worker);

struct pool *pool__new(void);
void pool__delete(struct pool *pool);
DEFINE_AUTO(pool)

/* Before any work: each worker, the caller too, is to call memory__prefer_huge_pages(). */
void pool__prefer_huge_pages(struct pool *pool);
size_t pool__size(const struct pool *pool);
/*
 * Starts the tasks in order and returns when all are done. With no pool, the caller runs them all.
 * A task may start a run of its own, whose tasks must not wait for a lock that an outer task holds.
 */
void pool__run(struct pool *pool, size_t nr_tasks, pool_task *task, void *context);

/*
 * Work that goes on beside its starter. A worker takes it before any task, so there are never more
 * threads at work than cores. All zeroes is a job that has not been started.
 */
struct pool_job {
	struct pool *pool; /* NULL unless it has yet to be waited for */
	void (*work)(void *context);
	void *context;
	struct pool_job *next;
	bool is_done;
};

/* Jobs are taken in order. One must not use the pool. */
void pool_job__start(struct pool_job *job, struct pool *pool, void (*work)(void *context),
		     void *context);
/* Does the work if no worker has taken it yet. */
void pool_job__wait(struct pool_job *job);
/* Waits only if a worker has taken it. */
void pool_job__cancel(struct pool_job *job);

/* Starts a thread that receives no signals but its own faults. Returns whether it could. */
bool thread__start(pthread_t *thread, void *(*run)(void *), void *argument);

static inline void mutex__release(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds a mutex until the scope ends. */
#define LOCK(mutex)                                                                        \
	__attribute__((cleanup(mutex__release), unused)) pthread_mutex_t *held_ = (mutex); \
	pthread_mutex_lock(held_)
