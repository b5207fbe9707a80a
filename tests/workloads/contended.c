/*
 * contended KIND [TURNS [MILLISECONDS]]: three threads take turns at the lock `table_lock`. Each
 * computes in rebuild_table() while it holds the lock, and in use_table() while it does not.
 *
 * There is less contention for a mutex on the heap, whose holder sleeps in write_log(), and two
 * threads await a condition throughout. It starts when it has input, or that ends.
 */
#include "work.h"

#include <semaphore.h>
#include <sys/wait.h>

enum {
	NR_WORKERS = 3,
	NR_IDLERS = 2
};

static union {
	pthread_mutex_t mutex;
	pthread_rwlock_t rwlock;
} table_lock;
static sem_t *table_semaphore;
static pthread_mutex_t *log_lock, end_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t end_of_work = PTHREAD_COND_INITIALIZER;
static bool is_rwlock, has_ended;
static double nr_turns, hold_seconds;

FUNCTION void rebuild_table(void)
{
	for_cpu_seconds(hold_seconds) spin(50000);
	STAY("rebuild");
}

FUNCTION void use_table(void)
{
	for_cpu_seconds(hold_seconds / 2) spin(50000);
	STAY("use");
}

FUNCTION void update_table(void)
{
	if (table_semaphore)
		sem_wait(table_semaphore);
	else if (is_rwlock)
		pthread_rwlock_wrlock(&table_lock.rwlock);
	else
		pthread_mutex_lock(&table_lock.mutex);
	rebuild_table();
	if (table_semaphore)
		sem_post(table_semaphore);
	else if (is_rwlock)
		pthread_rwlock_unlock(&table_lock.rwlock);
	else
		pthread_mutex_unlock(&table_lock.mutex);
	STAY("update");
}

FUNCTION void *work(void *unused)
{
	for (int turn = 0; turn < nr_turns; turn++) {
		update_table();
		use_table();
	}
	return NULL;
}

FUNCTION void write_log(void)
{
	static bool was_awaited;

	/* glibc's word is 2 once there is a waiter. */
	while (!was_awaited && __atomic_load_n(&log_lock->__data.__lock, __ATOMIC_RELAXED) != 2)
		usleep(100);
	was_awaited = true;
	usleep((useconds_t)(hold_seconds * nr_turns * 1e6 / 4));
	STAY("write");
}

FUNCTION void *append_to_log(void *unused)
{
	pthread_mutex_lock(log_lock);
	write_log();
	pthread_mutex_unlock(log_lock);
	return NULL;
}

FUNCTION void *await_end(void *unused)
{
	append_to_log(NULL);
	pthread_mutex_lock(&end_lock);
	while (!has_ended)
		pthread_cond_wait(&end_of_work, &end_lock);
	pthread_mutex_unlock(&end_lock);
	return NULL;
}

static void work_in_threads(void)
{
	pthread_t workers[NR_WORKERS];

	for (int i = 0; i < NR_WORKERS; i++)
		pthread_create(&workers[i], NULL, work, NULL);
	for (int i = 0; i < NR_WORKERS; i++)
		pthread_join(workers[i], NULL);
}

static void work_in_processes(void)
{
	table_semaphore = mmap(NULL, sizeof(sem_t), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sem_init(table_semaphore, true, 1);
	for (int i = 0; i < NR_WORKERS; i++)
		if (fork() == 0)
			_exit(work(NULL) != NULL);
	while (wait(NULL) > 0)
		;
}

int main(int argc, char **argv)
{
	const char *kind = mode_argument(argc, argv, 1, "|mutex|rwlock|semaphore|");
	pthread_t idlers[NR_IDLERS];

	is_rwlock = strcmp(kind, "rwlock") == 0;
	nr_turns = argument(argc, argv, 2, 10);
	hold_seconds = argument(argc, argv, 3, 10) / 1000;
	log_lock = calloc(1, sizeof(pthread_mutex_t));
	if (!isatty(STDIN_FILENO))
		getchar();
	for (int i = 0; i < NR_IDLERS; i++)
		pthread_create(&idlers[i], NULL, await_end, NULL);
	(strcmp(kind, "semaphore") == 0 ? work_in_processes : work_in_threads)();

	pthread_mutex_lock(&end_lock);
	has_ended = true;
	pthread_cond_broadcast(&end_of_work);
	pthread_mutex_unlock(&end_lock);
	for (int i = 0; i < NR_IDLERS; i++)
		pthread_join(idlers[i], NULL);
	return 0;
}
