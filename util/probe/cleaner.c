#include "util/probe/cleaner.h"

#include "util/base/file.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define TITLE "probe-cleaner"

enum {
	FIRST_PAUSE_US = 2000,
	LAST_PAUSE_US = 4000000,
};

/* So that killing prof by its name or its command line does not hit this process too. */
static void change_title(void)
{
	SCOPED(strbuf) arguments = { 0 };

	prctl(PR_SET_NAME, TITLE);
	if (file__read(&arguments, "/proc/self/cmdline") &&
	    text__equal(strbuf__str(&arguments), program_invocation_name))
		stpncpy(program_invocation_name, TITLE, arguments.count - 1);
}

static void close_all_but(const int kept[2], int socket)
{
	SCOPED(strlist) fds = { 0 };

	file__list(&fds, "/proc/self/fd");
	vector__for_each(name, &fds) {
		int fd = (int)strtol(*name, NULL, 10);

		if (fd != kept[0] && fd != kept[1] && fd != socket)
			close(fd);
	}
}

static _Noreturn void serve(bool (*clean)(void *context), void *context, const int kept[2],
			    int socket)
{
	sigset_t all;
	char byte = 0;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	change_title();
	close_all_but(kept, socket);
	if (chdir("/") == 0 && send(socket, &byte, 1, MSG_NOSIGNAL) == 1)
		while (read(socket, &byte, 1) > 0)
			;
	/* A dying prof's events may be closed after its end of the socket. */
	for (useconds_t pause = FIRST_PAUSE_US; !clean(context) && pause < LAST_PAUSE_US;
	     pause += pause / 4) {
		shutdown(socket, SHUT_WR); /* a living prof must not wait for its own events */
		usleep(pause);
	}
	_exit(EXIT_SUCCESS);
}

/* It is a grandchild, so that nothing that waits for prof's children or kills them finds it. */
struct error *cleaner__start(bool (*clean)(void *context), void *context, const int kept[2],
			     int *socket)
{
	int ends[2];
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error__system(errno, "cannot create a socket");

	AUTO_FD own = ends[0];
	pid_t child = fork();

	if (child == 0) {
		if (fork() == 0)
			serve(clean, context, kept, ends[1]);
		_exit(EXIT_SUCCESS);
	}
	close(ends[1]);
	if (child > 0)
		waitpid(child, NULL, 0);
	if (read(own, &byte, 1) != 1)
		return error__new("cannot start the process that removes probes after prof");
	*socket = TAKE_FD(own);
	return NULL;
}
