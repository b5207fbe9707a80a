/*
 * Makes system calls that are known by construction. It also builds for 32 bits.
 *
 *   syscalls files       works on files, pipes and sockets of its own, in the current folder
 *   syscalls counted N   two threads and a child each make N calls of getppid, and N/10 that fail
 *   syscalls slow        sleeps 30 ms once, among quick calls
 *   syscalls spawns      a child execs with strings that it has never touched, and then a thread
 *   syscalls refused     seccomp refuses three calls of getppid
 *   syscalls served      for each byte of its input, makes ten calls of getppid and answers
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static long count;

/* A page that is mapped but not yet there, so that it cannot be read at a call's entry. */
static const char *untouched(const char *text)
{
	int fd = memfd_create("text", 0);

	syscall(SYS_write, fd, text, strlen(text) + 1);
	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
}

static void use_files(void)
{
	char target[64];
	int fd = openat(AT_FDCWD, "made", O_RDWR | O_CREAT | O_CLOEXEC, 0640);

	(void)!pwrite64(fd, "abc", 3, 5000000000);
	lseek64(fd, 0, SEEK_END);
	(void)!symlink("made", "link");
	(void)!readlink("link", target, sizeof(target));
	unlink("link");
	unlink("made");
	close(fd);
	close(open(".", O_RDONLY | O_DIRECTORY));
	(void)!access(untouched("never touched"), R_OK | W_OK);
	(void)!access("bad \"\033[31m\n\xff", F_OK);
	(void)!access((const char *)1, F_OK);
	close(-1);
	syscall(999, 1, 2, 3, 4, 5, 6);
}

static void use_others(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr_un missing = { .sun_family = AF_UNIX, .sun_path = "no.sock" };
	socklen_t size = sizeof(address);
	int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), pair[2];
	int client = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(server, (void *)&address, size) == 0 && listen(server, 1) == 0 &&
	    getsockname(server, (void *)&address, &size) == 0 &&
	    connect(client, (void *)&address, size) == 0)
		shutdown(client, SHUT_WR);
	(void)!connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&missing, sizeof(missing));
	if (pipe2(pair, O_NONBLOCK) == 0)
		(void)!read(pair[0], &size, 1);
	close(eventfd(0, 0));
	kill(getpid(), SIGWINCH);
}

static NOINLINE void *make_counted_calls(void *unused)
{
	for (long i = 0; i < count; i++) {
		syscall(SYS_getppid);
		if (i % 10 == 0)
			syscall(SYS_chdir, i % 20 ? "/dev/null" : "/no such folder");
	}
	return NULL;
}

static void count_in_tasks(void)
{
	pthread_t thread;

	if (fork() == 0)
		_exit(!!make_counted_calls(NULL));
	pthread_create(&thread, NULL, make_counted_calls, NULL);
	make_counted_calls(NULL);
	pthread_join(thread, NULL);
	wait(NULL);
}

static NOINLINE int take_nap(void)
{
	return !nanosleep(&(struct timespec){ .tv_nsec = 30000000 }, NULL);
}

static void *replace_program(void *name)
{
	execl("/bin/true", "true", name, NULL);
	return NULL;
}

static void spawn(void)
{
	pthread_t thread;

	if (fork() == 0)
		_exit(execl(untouched("/bin/true"), "true", untouched("from a child"), NULL));
	wait(NULL);
	pthread_create(&thread, NULL, replace_program, "from a thread");
	pthread_join(thread, NULL);
}

static void be_refused(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
	      &(struct sock_fprog){ .len = sizeof(rules) / sizeof(*rules), .filter = rules });
	for (int i = 0; i < 3; i++)
		syscall(SYS_getppid);
}

static void serve(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1) {
		for (int i = 0; i < 10; i++)
			syscall(SYS_getppid);
		(void)!write(STDOUT_FILENO, &byte, 1);
	}
}

int main(int argc, char **argv)
{
	const char *job = argc > 1 ? argv[1] : "";

	count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	if (strcmp(job, "files") == 0) {
		use_files();
		use_others();
	} else if (strcmp(job, "counted") == 0) {
		count_in_tasks();
	} else if (strcmp(job, "slow") == 0) {
		return !take_nap();
	} else if (strcmp(job, "spawns") == 0) {
		spawn();
	} else if (strcmp(job, "refused") == 0) {
		be_refused();
	} else if (strcmp(job, "served") == 0) {
		serve();
	} else {
		return 2;
	}
	return 0;
}
