/*
 * swapped-code: floods its recorder with maps, and then runs one page of code where another has
 * been. Each is a file of its own. It spends 0.1 s in `first`, stops its parent, floods, spends
 * 0.1 s in `second`, lets its parent go on, and stays in `second` until the file `enough` exists.
 */
#include "work.h"

#include <fcntl.h>
#include <signal.h>

/* It refers to no address, so a copy of it runs anywhere. */
FUNCTION void model(void)
{
	spin(1000000);
}

static void *map_code(const char *name, void *at)
{
	int fd = open(name, O_RDWR | O_CREAT, 0644);

	if (write(fd, (const void *)model, 128) != 128)
		refuse("cannot write %s", name);
	at = mmap(at, 128, PROT_READ | PROT_EXEC, MAP_PRIVATE | (at ? MAP_FIXED : 0), fd, 0);
	if (at == MAP_FAILED)
		refuse("cannot map %s", name);
	close(fd);
	return at;
}

int main(void)
{
	void (*code)(void) = (void (*)(void))map_code("first", NULL);
	int self = open("/proc/self/exe", O_RDONLY);

	for_cpu_seconds(0.1) code();
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < 20000; i++)
		munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, 0), 1);
	map_code("second", (void *)code);
	for_cpu_seconds(0.1) code();
	kill(getppid(), SIGCONT);
	while (access("enough", F_OK) != 0)
		code();
	return 0;
}
