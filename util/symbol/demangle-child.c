#include "util/symbol/demangle-child.h"

#include "util/base/pool.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

enum {
	LONGEST_CPU_TIME_US = 50 * 1000,
	/* In case the child waits for a lock that another thread held at the fork. */
	LONGEST_WAIT_SECONDS = 10,
};

/* The answer to it is the name and a NUL, or only the NUL. */
struct request {
	demangler *run; /* the child is a fork, so it has the same addresses */
	char symbol[LONGEST_NAME + 1];
};

static struct {
	pthread_mutex_t lock;
	pid_t pid; /* 0 if there is none */
	int socket;
} child = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The child keeps none of prof's files open, runs none of its handlers, and dumps no core. */
static void isolate(int socket)
{
	sigset_t blocked;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGPROF);
	sigdelset(&blocked, SIGALRM);
	signal(SIGPROF, SIG_DFL);
	signal(SIGALRM, SIG_DFL);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	prctl(PR_SET_DUMPABLE, 0);
	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
}

static _Noreturn void serve(int socket)
{
	struct request request;
	struct strbuf name = { 0 };

	while (TEMP_FAILURE_RETRY(recv(socket, &request, sizeof(request), 0)) > 0) {
		setitimer(ITIMER_PROF,
			  &(struct itimerval){ .it_value.tv_usec = LONGEST_CPU_TIME_US }, NULL);
		alarm(LONGEST_WAIT_SECONDS);
		name.count = 0;
		name.count = request.run(request.symbol, &name) ? MIN(name.count, LONGEST_NAME) : 0;
		alarm(0);
		send(socket, strbuf__str(&name), name.count + 1, MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

static bool start_child(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return false;

	AUTO_FD ours = ends[0], theirs = ends[1];
	pid_t pid = fork();

	if (pid == 0) {
		isolate(theirs);
		serve(STDIN_FILENO);
	}
	if (pid < 0)
		return false;
	child.pid = pid;
	child.socket = TAKE_FD(ours);
	return true;
}

/* It also runs at exit, since in a container nothing may reap an orphan. */
__attribute__((destructor)) static void stop_child(void)
{
	if (!child.pid)
		return;
	shutdown(child.socket, SHUT_RDWR);
	close(child.socket);
	TEMP_FAILURE_RETRY(waitpid(child.pid, NULL, 0));
	child.pid = 0;
}

bool demangle_in_child(demangler *run, const char *symbol, struct strbuf *out)
{
	LOCK(&child.lock);
	struct request request;
	size_t length = strlen(symbol), size = offsetof(struct request, symbol) + length + 1;
	char *name = vector__spare(out, LONGEST_NAME + 1);

	if (length > LONGEST_NAME || (!child.pid && !start_child()))
		return false;
	request.run = run;
	memcpy(request.symbol, symbol, length + 1);
	if (TEMP_FAILURE_RETRY(send(child.socket, &request, size, MSG_NOSIGNAL)) < 0 ||
	    TEMP_FAILURE_RETRY(recv(child.socket, name, LONGEST_NAME + 1, 0)) <= 0) {
		stop_child();
		return false;
	}
	out->count = strlen(name);
	return out->count;
}
