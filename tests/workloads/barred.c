/* barred: idles as a process that its own user may not watch, and prints "ready". */
#include "work.h"

#include <sys/prctl.h>

int main(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	puts("ready");
	fflush(stdout);
	pause();
}
