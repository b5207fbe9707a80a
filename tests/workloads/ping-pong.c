/* ping-pong COUNT: two processes pass a byte back and forth through pipes, COUNT times. */
#include "work.h"

int main(int argc, char **argv)
{
	long count = (long)argument(argc, argv, 1, 100000);
	int there[2], back[2];
	char byte = 0;

	if (pipe(there) != 0 || pipe(back) != 0)
		err(1, "pipe");

	bool is_parent = fork();
	int in = is_parent ? back[0] : there[0], out = is_parent ? there[1] : back[1];

	/* So that each sees the other's end. */
	close(is_parent ? back[1] : there[1]);
	for (long i = 0; i < count; i++)
		if ((is_parent && write(out, &byte, 1) != 1) || read(in, &byte, 1) != 1 ||
		    (!is_parent && write(out, &byte, 1) != 1))
			err(1, "pipe");
}
