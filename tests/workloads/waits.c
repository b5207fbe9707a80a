/*
 * waits each: waits once on each kind of thing, for a known waker.
 * waits parked: two threads wait at one place, one from the start and one from a SIGUSR1 on.
 * waits flood SECONDS: a flood of short waits for two servers, with one long wait in it and one
 * after it. It prints the slow server's share of them in percent, and their number.
 */
#include "work.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/sem.h>
#include <sys/wait.h>

enum {
	PAUSE_US = 40000
};

static pthread_t start(const char *name, void *(*run)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, argument) != 0)
		refuse("no thread");
	pthread_setname_np(thread, name);
	return thread;
}

/* The time counts from when the waiter sleeps, so that its wait is long under any load. */
static void let_wait(pid_t tid)
{
	char path[64], state = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	while (state != 'S' && state != 'D') {
		FILE *stat = fopen(path, "re");

		usleep(1000);
		if (!stat || fscanf(stat, "%*d %*s %c", &state) != 1)
			err(1, "%s", path);
		fclose(stat);
	}
	usleep(PAUSE_US);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile bool is_ready;

static void await_ready(void)
{
	while (!is_ready)
		spin(100);
	is_ready = false;
}

FUNCTION void *holds_mutex(void *unused)
{
	pthread_mutex_lock(&mutex);
	printf("holder %d\nmutex %p\n", gettid(), (void *)&mutex);
	is_ready = true;
	let_wait(getpid());
	pthread_mutex_unlock(&mutex);
	STAY("holds_mutex");
	return NULL;
}

FUNCTION void awaits_mutex(void)
{
	pthread_t holder = start("holder", holds_mutex, NULL);

	await_ready();
	pthread_mutex_lock(&mutex);
	pthread_join(holder, NULL);
}

FUNCTION void *sends_packet(void *socket)
{
	let_wait(getpid());
	if (write(*(int *)socket, "", 1) != 1)
		err(1, "write");
	return NULL;
}

FUNCTION void awaits_packet(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int self = socket(AF_INET, SOCK_DGRAM, 0);
	char byte;

	if (bind(self, &address, size) != 0 || getsockname(self, &address, &size) != 0 ||
	    connect(self, &address, size) != 0)
		err(1, "loopback");

	pthread_t sender = start("sender", sends_packet, &self);

	if (read(self, &byte, 1) != 1)
		err(1, "read");
	pthread_join(sender, NULL);
}

/* Each child maps the semaphore at an address of its own. */
FUNCTION void awaits_shared(void)
{
	size_t page = (size_t)getpagesize();
	int file = memfd_create("shared", 0), protection = PROT_READ | PROT_WRITE;

	if (ftruncate(file, (off_t)page) != 0)
		err(1, "memfd");

	sem_t *views[] = { mmap(NULL, page, protection, MAP_SHARED, file, 0),
			   mmap(NULL, page, protection, MAP_SHARED, file, 0) };

	sem_init(views[0] + 2, true, 0);
	for (int i = 0; i < 2; i++) {
		pid_t child = fork();

		if (!child)
			_exit(sem_wait(views[i] + 2));
		let_wait(child);
		sem_post(views[0] + 2);
		wait(NULL);
	}
}

FUNCTION void awaits_semaphore(void)
{
	int set = semget(IPC_PRIVATE, 4, 0600);
	struct timespec timeout = { .tv_nsec = PAUSE_US * 1000L };

	printf("semaphores %d\n", set);
	semtimedop(set, &(struct sembuf){ .sem_num = 3, .sem_op = -1 }, 1, &timeout);
	semctl(set, 0, IPC_RMID);
}

static int sockets[2], pipe_ends[2];
static _Atomic pid_t splicer_tid;

/* The kernel holds the pipe's mutex while it waits for the socket. */
FUNCTION void *splices(void *unused)
{
	splicer_tid = gettid();
	splice(sockets[0], NULL, pipe_ends[1], NULL, 1, 0);
	return NULL;
}

FUNCTION void awaits_kernel_lock(void)
{
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0 || pipe(pipe_ends) != 0)
		err(1, "pipe");

	pthread_t splicer = start("splicer", splices, NULL);

	while (!splicer_tid)
		spin(100);
	printf("splicer %d\n", splicer_tid);
	let_wait(splicer_tid);

	pthread_t sender = start("sender", sends_packet, &sockets[1]);

	if (read(pipe_ends[0], &byte, 1) != 1)
		err(1, "read");
	pthread_join(sender, NULL);
	pthread_join(splicer, NULL);
}

FUNCTION void *parks(void *semaphore)
{
	sem_wait(semaphore);
	STAY("parks");
	return NULL;
}

static void park_twice(void)
{
	static sem_t never;
	sigset_t signals;
	int number;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	sem_init(&never, false, 0);
	start("early", parks, &never);
	puts("ready");
	fflush(stdout);
	sigwait(&signals, &number);
	pthread_join(start("late", parks, &never), NULL);
}

struct server {
	sem_t asked, answered;
	long rounds;
	double waited;
};

FUNCTION void *serves(void *argument)
{
	for (struct server *server = argument;; sem_post(&server->answered)) {
		sem_wait(&server->asked);
		spin(server->rounds);
	}
	return NULL;
}

static inline __attribute__((always_inline)) void ask(struct server *server)
{
	double start = seconds_on(CLOCK_MONOTONIC);

	sem_post(&server->asked);
	sem_wait(&server->answered);
	server->waited += seconds_on(CLOCK_MONOTONIC) - start;
}

static struct server slow = { .rounds = 150000 }, quick = { .rounds = 5000 };

FUNCTION void asks_slow(void)
{
	ask(&slow);
}

FUNCTION void asks_quick(void)
{
	ask(&quick);
}

FUNCTION void stalls(void)
{
	usleep(PAUSE_US);
	STAY("stalls");
}

static long ask_for(double seconds)
{
	long count = 0;

	for (double end = seconds_on(CLOCK_MONOTONIC) + seconds; seconds_on(CLOCK_MONOTONIC) < end;
	     count += 4) {
		asks_slow();
		for (int i = 0; i < 3; i++)
			asks_quick();
	}
	return count;
}

/* On one CPU, and with servers that never preempt, the client waits as long as they work. */
static void flood(double seconds)
{
	struct server *servers[] = { &slow, &quick };
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int i = 0; i < 2; i++) {
		sem_init(&servers[i]->asked, false, 0);
		sem_init(&servers[i]->answered, false, 0);
		pthread_setschedparam(start(i ? "quick" : "slow", serves, servers[i]), SCHED_BATCH,
				      &(struct sched_param){ 0 });
	}

	long count = ask_for(seconds / 2);

	stalls();
	count += ask_for(seconds / 2);
	printf("%.0f %ld\n", 100 * slow.waited / (slow.waited + quick.waited), count);
	usleep(4 * PAUSE_US);
}

int main(int argc, char **argv)
{
	const char *mode = mode_argument(argc, argv, 1, "|each|parked|flood|");

	if (strcmp(mode, "parked") == 0) {
		park_twice();
	} else if (strcmp(mode, "flood") == 0) {
		flood(argument(argc, argv, 2, 1));
	} else {
		awaits_mutex();
		awaits_packet();
		awaits_shared();
		awaits_semaphore();
		awaits_kernel_lock();
	}
}
