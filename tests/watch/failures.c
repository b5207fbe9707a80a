/*
 * Preloaded into prof, this adds a line to the file $TEST_FAILURES for each failure that a shell
 * may hide: a crash, a sanitizer's finding, or an error while writing to a pipe, as in a pipeline
 * or $(...). $TEST_EXPECTS_ERROR excuses only the last. The test's teardown reads the file.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __sanitizer_set_death_callback(void (*callback)(void)) __attribute__((weak));

static const char *log_path;
static char command_line[1024];

/* Safe in a signal handler. */
static void note(const char *what)
{
	int fd = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
	const struct iovec line[] = {
		{ .iov_base = (char *)what, .iov_len = strlen(what) },
		{ .iov_base = command_line, .iov_len = strlen(command_line) },
		{ .iov_base = (char *)"\n", .iov_len = 1 },
	};

	if (fd >= 0 && writev(fd, line, sizeof(line) / sizeof(*line)) >= 0)
		close(fd);
}

static void on_crash(int number)
{
	note(sigdescr_np(number));
	raise(number);
}

static void on_finding(void)
{
	note("A sanitizer's finding");
}

static void on_end(int status, void *unused)
{
	if (status != 0)
		note("An error that no `run` or `may_fail` expected");
}

static bool is_pipe(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

/* A sanitizer's own handlers stay, since they say more. */
static void catch_crashes(void)
{
	static const int crashes[] = { SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE };
	static char spare_stack[1 << 16];
	const struct sigaction action = { .sa_handler = on_crash,
					  .sa_flags = (int)(SA_RESETHAND | SA_ONSTACK) };

	if (__sanitizer_set_death_callback)
		__sanitizer_set_death_callback(on_finding);
	else
		sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) },
			    NULL);
	for (size_t i = 0; i < sizeof(crashes) / sizeof(*crashes); i++) {
		struct sigaction old;

		if (sigaction(crashes[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(crashes[i], &action, NULL);
	}
}

/* launch.c put this library first. prof's children must not get it. */
static void restore_environment(void)
{
	const char *others = strchr(getenv("LD_PRELOAD") ?: "", ':');

	if (others)
		setenv("LD_PRELOAD", others + 1, true);
	else
		unsetenv("LD_PRELOAD");
}

static __attribute__((constructor)) void watch(int argc, char **argv)
{
	restore_environment();
	log_path = getenv("TEST_FAILURES");
	if (!log_path)
		return;
	for (int i = 0; i < argc; i++) {
		size_t length = strlen(command_line);

		snprintf(command_line + length, sizeof(command_line) - length, "%s %s",
			 i ? "" : ":", argv[i]);
	}
	catch_crashes();
	if (!getenv("TEST_EXPECTS_ERROR") && (is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO)))
		on_exit(on_end, NULL);
}
