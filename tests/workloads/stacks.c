/* stacks KIND [SECONDS [TURN]]: spends CPU time under a stack that is hard to unwind. */
#include "work.h"

#include <alloca.h>
#include <dlfcn.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

enum {
	DEPTH = 100,
	FRAME_SIZE = 1024
};

static double turn; /* how long each caller of the deep recursion keeps it */

FUNCTION void leaf(void)
{
	spin(500000);
}

FUNCTION void in_handler(int number)
{
	leaf();
	STAY("handler");
}

FUNCTION void via_signal(void)
{
	signal(SIGUSR1, in_handler);
	raise(SIGUSR1);
	STAY("signal");
}

FUNCTION void via_alloca(void)
{
	static size_t size = 1;
	char *buffer = memset(alloca(size = size * 7 % 3001), 0, 1);

	__asm__ volatile("" : : "r"(buffer) : "memory");
	leaf();
	STAY("alloca");
}

/* The kernel's copy of a stack ends at the first page that has never been touched. */
FUNCTION void via_hole(void)
{
	char untouched[1 << 20];

	__asm__ volatile("" : : "r"(untouched) : "memory");
	leaf();
	STAY("hole");
}

FUNCTION void via_vdso(void)
{
	for (int i = 0; i < 10000; i++)
		seconds_on(CLOCK_MONOTONIC);
}

/* Nearly all of this is prologues, epilogues and the stub. */
FUNCTION void via_plt(void)
{
	for (int i = 0; i < 100000; i++)
		pthread_testcancel();
}

FUNCTION void via_dlopen(void)
{
	void *library = dlopen("libm.so.6", RTLD_NOW);
	double (*function)(double) = (double (*)(double))dlsym(library, "tgamma");

	for (int i = 0; i < 100000; i++)
		function(i % 100 + 0.5);
	dlclose(library);
}

FUNCTION void *in_thread(void *unused)
{
	for_cpu_seconds(0.01) leaf();
	return NULL;
}

FUNCTION void via_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
}

FUNCTION void via_child(void)
{
	if (fork() == 0)
		_exit(in_thread(NULL) != NULL);
	wait(NULL);
}

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
FUNCTION void via_jit(void)
{
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
	static void (*generated)(void (*)(void));

	if (!generated) {
		void *memory = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		generated = (void (*)(void (*)(void)))memcpy(memory, code, sizeof(code));
	}
	generated(leaf);
	STAY("jit");
}

FUNCTION void descend(int depth, void (*at_bottom)(void))
{
	char frame[FRAME_SIZE];

	memset(frame, depth, sizeof(frame));
	__asm__ volatile("" : : "r"(frame) : "memory");
	if (depth)
		descend(depth - 1, at_bottom);
	else
		at_bottom();
	STAY("descend");
}

FUNCTION void work_of_a(void)
{
	for_cpu_seconds(turn) spin(100000);
	STAY("a");
}

FUNCTION void work_of_b(void)
{
	for_cpu_seconds(turn) spin(100001);
	STAY("b");
}

/* Their frames have one size, so from below the two look the same. */
FUNCTION void caller_a(void)
{
	descend(DEPTH, work_of_a);
	STAY("a");
}

FUNCTION void caller_b(void)
{
	descend(DEPTH, work_of_b);
	STAY("b");
}

FUNCTION void via_turns(void)
{
	caller_a();
	caller_b();
	STAY("turns");
}

static double cpu_seconds_with_children(void)
{
	struct rusage children;
	struct timeval sum;

	getrusage(RUSAGE_CHILDREN, &children);
	timeradd(&children.ru_utime, &children.ru_stime, &sum);
	return seconds_on(CLOCK_PROCESS_CPUTIME_ID) + (double)sum.tv_sec +
	       (double)sum.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		{ "signal", via_signal }, { "alloca", via_alloca }, { "vdso", via_vdso },
		{ "plt", via_plt },	  { "dlopen", via_dlopen }, { "thread", via_thread },
		{ "child", via_child },	  { "jit", via_jit },	    { "deep", caller_a },
		{ "turns", via_turns },	  { "hole", via_hole },
	};
	const char *kind = argc > 1 ? argv[1] : "";
	double seconds = argument(argc, argv, 2, 0.3);

	turn = argument(argc, argv, 3, 0.3);
	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		if (strcmp(kind, kinds[i].name) != 0)
			continue;
		while (cpu_seconds_with_children() < seconds)
			kinds[i].run();
		return 0;
	}
	refuse("there is no kind '%s'", kind);
}
