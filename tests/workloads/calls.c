/*
 * calls: makes the system calls that a careless tracer disturbs, and fails if one of them returns
 * anything but what it would have returned undisturbed.
 */
#include "work.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/wait.h>

enum {
	SIZE = 4 << 20,
	TRANSFERS = 8
};

static unsigned char buffer[SIZE];
static volatile sig_atomic_t nr_handled;

static void handle(int number)
{
	nr_handled++;
}

static void check(bool holds, const char *what)
{
	if (!holds)
		err(1, "%s was disturbed", what);
}

static void read_pattern(int fd)
{
	size_t total = 0;

	for (ssize_t got; (got = read(fd, buffer, 3000)) > 0;)
		for (ssize_t i = 0; i < got; i++)
			check(buffer[i] == total++ % SIZE % 251, "the data");
	exit(total != (size_t)SIZE * TRANSFERS);
}

static void writes(void)
{
	int ends[2], status;

	check(pipe(ends) == 0, "pipe");
	if (fork() == 0) {
		close(ends[1]);
		read_pattern(ends[0]);
	}
	close(ends[0]);
	for (size_t i = 0; i < SIZE; i++)
		buffer[i] = i % 251;
	for (int i = 0; i < TRANSFERS; i++)
		check(write(ends[1], buffer, SIZE) == SIZE, "write");
	close(ends[1]);
	check(wait(&status) > 0 && status == 0, "the reader");
}

static void reads(void)
{
	int zero = open("/dev/zero", O_RDONLY);

	for_cpu_seconds(0.05) check(read(zero, buffer, SIZE) == SIZE, "read");
	for_cpu_seconds(0.05) check(getrandom(buffer, SIZE, 0) == SIZE, "getrandom");
}

static void signal_soon(int number)
{
	if (fork() != 0)
		return;
	usleep(20000);
	kill(getppid(), number);
	_exit(0);
}

static void waits(void)
{
	int fd = epoll_create1(0);
	struct epoll_event event;
	sigset_t blocked, none;

	for (int i = 0; i < 1000; i++) {
		spin(100000);
		check(sigtimedwait(&(sigset_t){ 0 }, NULL, &(struct timespec){ 0, 1000 }) < 0 &&
			      errno == EAGAIN,
		      "sigtimedwait");
	}
	signal_soon(SIGWINCH);
	check(epoll_wait(fd, &event, 1, 100) == 0, "a wait during ignored signals");

	sigemptyset(&none);
	sigfillset(&blocked);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	signal(SIGUSR1, handle);
	signal_soon(SIGUSR1);
	check(epoll_pwait(fd, &event, 1, 20000, &none) < 0 && errno == EINTR && nr_handled == 1,
	      "a signal with a handler");
}

int main(void)
{
	writes();
	reads();
	waits();
	return 0;
}
