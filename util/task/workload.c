#include "util/task/workload.h"

#include "util/base/file.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128
};
/* How long a workload may take to obey Ctrl-C before it is sent SIGTERM. */
enum {
	GRACE_MS = 2000
};

static bool is_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void signals__init(struct signals *signals)
{
	static const int handled[] = {
		SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGCHLD, SIGUSR1, SIGUSR2
	};
	sigset_t set, blocked;

	sigemptyset(&set);
	array__for_each(number, handled)
		sigaddset(&set, *number);
	/* Under nohup, a hang-up is not meant to end anything. */
	if (is_ignored(SIGHUP))
		sigdelset(&set, SIGHUP);
	/* These two become errors from write(), which leave a readable file. */
	blocked = set;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &blocked, &signals->previous_mask);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* The signals stay blocked: a second Ctrl-C must not cut the closing work short. */
void signals__exit(struct signals *signals)
{
	if (signals->fd > 0)
		fd__close(&signals->fd);
}

static void leave_terminal(void)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(null, fd);
}

static _Noreturn void run_child(const struct workload_options *options,
				const struct signals *signals, int release, int failure)
{
	char go;

	/* Yama lets only ancestors trace, and prof's tracer is a sibling. */
	prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
	/* The pipe closes unwritten if prof gives up or dies first. */
	if (TEMP_FAILURE_RETRY(read(release, &go, 1)) != 1)
		_exit(EXIT_FAILURE);
	if (!options->stays_traceable)
		prctl(PR_SET_PTRACER, 0, 0, 0, 0);
	if (options->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (options->has_no_terminal)
		leave_terminal();
	if (options->file_limit)
		setrlimit(RLIMIT_NOFILE, options->file_limit);
	if (options->environment)
		vector__for_each(setting, options->environment)
			putenv(*setting);
	sigprocmask(SIG_SETMASK, &signals->previous_mask, NULL);
	execvp(options->argv[0], options->argv);
	file__write_all(failure, &errno, sizeof(errno));
	_exit(EXIT_NOT_FOUND);
}

struct error *workload__fork(struct workload *workload, const struct workload_options *options,
			     const struct signals *signals)
{
	int release[2], failure[2];

	*workload = (struct workload){ 0 };
	if (!options->argv)
		return NULL;
	if (pipe2(release, O_CLOEXEC) != 0 || pipe2(failure, O_CLOEXEC) != 0)
		return error__system(errno, "cannot start %s", options->argv[0]);

	pid_t pid = fork();

	if (pid == 0) {
		close(release[1]);
		run_child(options, signals, release[0], failure[1]);
	}
	if (pid < 0)
		return error__system(errno, "cannot start %s", options->argv[0]);
	close(release[0]);
	close(failure[1]);
	*workload = (struct workload){
		.pid = pid, .name = options->argv[0], .release = release[1], .failure = failure[0]
	};
	return NULL;
}

void workload__let_go(struct workload *workload)
{
	if (workload->release >= 0)
		file__write_all(workload->release, "", 1);
	fd__close(&workload->release);
}

struct error *workload__release(struct workload *workload)
{
	int errnum = 0;

	if (!workload->pid)
		return NULL;
	if (workload->escort)
		workload->escort(workload, workload->escort_context);
	workload__let_go(workload);

	bool failed = TEMP_FAILURE_RETRY(read(workload->failure, &errnum, sizeof(errnum))) > 0;

	fd__close(&workload->failure);
	if (!failed)
		return NULL;
	return error__exit_status(error__system(errnum, "cannot run %s", workload->name),
				  errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static bool is_running(const struct workload *workload)
{
	return workload->pid && !workload->has_exited;
}

static void reap(struct workload *workload)
{
	if (is_running(workload) &&
	    wait4(workload->pid, &workload->status, WNOHANG, &workload->usage) != 0)
		workload->has_exited = !WIFSTOPPED(workload->status);
}

enum signal_effect workload__take_signal(struct workload *workload, const struct signals *signals)
{
	struct signalfd_siginfo info;

	if (read(signals->fd, &info, sizeof(info)) != sizeof(info))
		return SIGNAL_NONE;

	int number = (int)info.ssi_signo;

	if (number == SIGUSR1 || number == SIGUSR2)
		return number == SIGUSR1 ? SIGNAL_TOGGLE : SIGNAL_SWITCH;
	if (number == SIGCHLD) {
		reap(workload);
		return workload->has_exited ? SIGNAL_STOP : SIGNAL_NONE;
	}
	/*
	 * The terminal signals the workload too. One that prof was started ignoring, as a
	 * background job is, the workload ignores as well.
	 */
	if (is_running(workload) && info.ssi_code != SI_KERNEL)
		kill(workload->pid, is_ignored(number) ? SIGTERM : number);
	workload->was_signalled = true;
	return SIGNAL_STOP;
}

static void wait_for_exit(struct workload *workload, const struct signals *signals, int timeout_ms)
{
	for (reap(workload); is_running(workload); reap(workload)) {
		if (poll(&(struct pollfd){ .fd = signals->fd, .events = POLLIN }, 1, timeout_ms) ==
		    0)
			return;
		workload__take_signal(workload, signals);
	}
}

void workload__finish(struct workload *workload, const struct signals *signals)
{
	if (!workload->pid)
		return;
	fd__close(&workload->release);
	fd__close(&workload->failure);
	wait_for_exit(workload, signals, workload->was_signalled ? GRACE_MS : 0);
	if (!is_running(workload))
		return;
	workload->was_ended_by_us = !workload->was_signalled;
	kill(workload->pid, SIGTERM);
	kill(workload->pid, SIGCONT);
	wait_for_exit(workload, signals, -1);
}

int workload__exit_status(const struct workload *workload)
{
	if (!workload->has_exited || workload->was_ended_by_us)
		return EXIT_SUCCESS;
	return WIFSIGNALED(workload->status) ? EXIT_SIGNAL_BASE + WTERMSIG(workload->status)
					     : WEXITSTATUS(workload->status);
}
