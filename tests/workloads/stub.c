/*
 * stub: spends 50 ms in the PLT stub of pthread_testcancel, by pointing the stub's slot at the stub
 * itself. One that is merely passed through gets no sample at all on some processors. For x86-64,
 * linked with -z lazy.
 */
#include "work.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/time.h>

static void end(int number)
{
	_exit(0);
}

int main(void)
{
#ifdef __x86_64__
	void *function = dlsym(RTLD_DEFAULT, "pthread_testcancel");
	void *stub;
	void **slot;

	pthread_testcancel();
	__asm__("lea pthread_testcancel@PLT(%%rip), %0" : "=r"(stub));
	__asm__("lea _GLOBAL_OFFSET_TABLE_(%%rip), %0" : "=r"(slot));
	while (*slot != function)
		slot++;
	*slot = stub;
#endif
	signal(SIGVTALRM, end);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 50000 }, NULL);
	pthread_testcancel();
	refuse("the stub has returned");
}
