/* many-maps N: makes N executable maps, then faults on fresh pages in 40 bursts, 25 ms apart. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	size_t page = (size_t)getpagesize();
	int self = open("/proc/self/exe", O_RDONLY);

	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
		if (mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, 0) == MAP_FAILED)
			return 1;
	for (int burst = 0; burst < 40; burst++) {
		volatile char *fresh =
			mmap(NULL, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*fresh = 1;
		usleep(25000);
	}
	return 0;
}
