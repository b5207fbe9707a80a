/* malloc-loop MILLIONS: does nothing but replace blocks of 16 to 256 bytes, among a thousand. */
#include <stdlib.h>

int main(int argc, char **argv)
{
	static char *blocks[1024];
	unsigned long random = 1;

	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) * 1000000 : 0; left > 0; left--) {
		random = random * 6364136223846793005 + 1442695040888963407;

		char **block = &blocks[random >> 54];

		free(*block);
		*block = malloc(16 + (random >> 32) % 241);
		**block = 1;
	}
	return 0;
}
