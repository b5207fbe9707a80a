/*
 * calls: makes system calls that a careless tracer disturbs, and fails if one of them returns
 * anything but what it would have returned undisturbed.
 */
#include "work.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/random.h>

enum {
	SIZE = 4 << 20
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

static void reads(void)
{
	int zero = open("/dev/zero", O_RDONLY);

	for_cpu_seconds(0.15) check(read(zero, buffer, SIZE) == SIZE, "read");
	for_cpu_seconds(0.15) check(getrandom(buffer, SIZE, 0) == SIZE, "getrandom");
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
	signal_soon(0);
	check(epoll_wait(fd, &event, 1, 100) == 0, "a wait while a child exits");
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
	reads();
	waits();
	return 0;
}
