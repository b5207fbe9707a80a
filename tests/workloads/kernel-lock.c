/*
 * Two threads read one terminal. The kernel holds a mutex for the first while it sleeps, so the
 * second waits for that mutex for 50 ms, until there is input.
 */
#include "work.h"

#include <fcntl.h>
#include <sys/syscall.h>

static int terminal;

FUNCTION void *read_line(void *tid)
{
	char line[8];

	*(_Atomic pid_t *)tid = gettid();
	if (read(terminal, line, sizeof(line)) <= 0)
		err(2, "cannot read");
	return NULL;
}

static bool is_blocked_in_read(pid_t tid)
{
	char path[64], text[16] = "", *end;

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", tid);

	int fd = open(path, O_RDONLY);
	bool was_read = read(fd, text, sizeof(text) - 1) > 0;

	close(fd);
	return was_read && strtol(text, &end, 10) == SYS_read && end > text;
}

int main(void)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);
	_Atomic pid_t tids[2] = { 0 };
	pthread_t readers[2];

	if (master < 0 || unlockpt(master))
		err(2, "cannot make a terminal");
	terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
	for (int i = 0; i < 2; i++) {
		pthread_create(&readers[i], NULL, read_line, &tids[i]);
		while (!is_blocked_in_read(tids[i]))
			usleep(100);
	}
	usleep(50000);
	if (write(master, "a\nb\n", 4) != 4)
		err(2, "cannot write");
	for (int i = 0; i < 2; i++)
		pthread_join(readers[i], NULL);
	return 0;
}
