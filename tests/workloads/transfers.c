/*
 * transfers CALL SECONDS [signalled]: moves large blocks to a child with write, writev, send,
 * sendmsg or sendfile, or from it with recv, until it has used the CPU time or a file named "stop"
 * exists. It fails if a call returns short or a byte is wrong. The child may keep sending a signal
 * that is ignored.
 */
#include "work.h"

#include <err.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum {
	SIZE = 4 << 20,
	PIECE = 64 << 10
};

static unsigned int pattern[SIZE / sizeof(int)];
static char received[SIZE];

static ssize_t transfer(const char *call, int socket, int file)
{
	char *bytes = (char *)pattern;
	struct iovec parts[] = {
		{ .iov_base = bytes, .iov_len = SIZE / 3 },
		{ .iov_base = bytes + SIZE / 3, .iov_len = 1 },
		{ .iov_base = bytes + SIZE / 3 + 1, .iov_len = SIZE - SIZE / 3 - 1 },
	};

	if (strcmp(call, "write") == 0)
		return write(socket, bytes, SIZE);
	if (strcmp(call, "writev") == 0)
		return writev(socket, parts, 3);
	if (strcmp(call, "send") == 0)
		return send(socket, bytes, SIZE, 0);
	if (strcmp(call, "sendmsg") == 0)
		return sendmsg(socket, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 3 }, 0);
	if (strcmp(call, "sendfile") == 0)
		return sendfile(socket, file, &(off_t){ 0 }, SIZE);
	if (strcmp(call, "recv") != 0)
		errx(2, "no such call: %s", call);

	ssize_t got = recv(socket, received, SIZE, MSG_WAITALL);

	if (got > 0 && memcmp(received, pattern, (size_t)got) != 0)
		errx(1, "received wrong bytes");
	return got;
}

/* It takes whatever counts it gets, until the other end is closed. */
static int be_peer(int socket, bool sends, bool signals)
{
	for (size_t at = 0;;) {
		char *expected = (char *)pattern + at;
		size_t size = SIZE - at < PIECE ? SIZE - at : PIECE;
		ssize_t moved = sends ? send(socket, expected, size, MSG_NOSIGNAL)
				      : read(socket, received, size);

		if (moved <= 0)
			return !sends && at;
		if (!sends && memcmp(received, expected, (size_t)moved) != 0)
			errx(1, "sent wrong bytes");
		at = (at + (size_t)moved) % SIZE;
		if (signals)
			kill(getppid(), SIGCHLD);
	}
}

int main(int argc, char **argv)
{
	int file = memfd_create("pattern", 0), ends[2], status;

	if (argc < 3)
		errx(2, "usage: transfers CALL SECONDS [signalled]");
	for (unsigned int i = 0; i < SIZE / sizeof(int); i++)
		pattern[i] = i;
	if (write(file, pattern, SIZE) != SIZE || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
		err(2, "cannot prepare");
	if (fork() == 0) {
		close(ends[0]);
		return be_peer(ends[1], strcmp(argv[1], "recv") == 0, argc > 3);
	}
	close(ends[1]);
	for_cpu_seconds(argument(argc, argv, 2, 0))
	{
		ssize_t moved = transfer(argv[1], ends[0], file);

		if (moved != SIZE)
			errx(1, "%s returned %zd", argv[1], moved);
		if (access("stop", F_OK) == 0)
			break;
	}
	close(ends[0]);
	return wait(&status) < 0 || status != 0;
}
