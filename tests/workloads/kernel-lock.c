/*
 * Two threads read one terminal. The kernel holds a mutex for the first while it sleeps, so the
 * second waits for that mutex for 50 ms, until there is input.
 */
#include "work.h"

#include <fcntl.h>
#include <semaphore.h>

static int terminal;
static sem_t is_reading;

FUNCTION void *read_line(void *unused)
{
	char line[8];

	sem_post(&is_reading);
	if (read(terminal, line, sizeof(line)) <= 0)
		err(2, "cannot read");
	return NULL;
}

int main(void)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);
	pthread_t readers[2];

	if (master < 0 || unlockpt(master))
		err(2, "cannot make a terminal");
	terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
	sem_init(&is_reading, false, 0);
	for (int i = 0; i < 2; i++) {
		pthread_create(&readers[i], NULL, read_line, NULL);
		sem_wait(&is_reading);
	}
	usleep(50000);
	if (write(master, "a\nb\n", 4) != 4)
		err(2, "cannot write");
	for (int i = 0; i < 2; i++)
		pthread_join(readers[i], NULL);
	return 0;
}
