/* heap MODE [N]: allocates in ways whose profile is known. Each function's name says what it does.
 */
#include "work.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>

#define KEEP(value) __asm__ volatile("" : : "r"(value), "i"(__LINE__) : "memory")
#define PAGE ((size_t)getpagesize())
#define ANONYMOUS(size, protection) mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)

FUNCTION void leak_malloc(size_t size)
{
	KEEP(malloc(size));
}

FUNCTION void leak_calloc(void)
{
	KEEP(calloc(20, 100));
}

FUNCTION void leak_realloc(void)
{
	void *block = malloc(1);

	KEEP(block);
	KEEP(realloc(block, 3000));
}

FUNCTION void leak_aligned(void)
{
	void *block;

	KEEP(posix_memalign(&block, 64, 1000));
	KEEP(aligned_alloc(64, 1024));
	KEEP(memalign(64, 1000));
	KEEP(valloc(976));
}

FUNCTION void free_at_once(void)
{
	void *block = malloc(5000);

	KEEP(block);
	free(block);
}

FUNCTION void free_later(void)
{
	void *first = malloc(3000), *second = malloc(3000);

	KEEP(first);
	KEEP(second);
	free(first);
	KEEP(malloc(1));
	free(second);
}

/* 1 MiB are left, in two pieces. */
FUNCTION void leak_mmap(void)
{
	char *start = ANONYMOUS(3 << 20, PROT_READ | PROT_WRITE);

	munmap(start + (1 << 19), 2 << 20);
	KEEP(start);
}

FUNCTION void leak_mremap(void)
{
	KEEP(mremap(ANONYMOUS(PAGE, PROT_READ | PROT_WRITE), PAGE, 2 << 20, MREMAP_MAYMOVE));
}

FUNCTION void only_reserve(void)
{
	KEEP(ANONYMOUS(1 << 30, PROT_NONE));
}

FUNCTION void fail(void)
{
	volatile size_t too_much = (size_t)-1 / 2;

	errno = 0;
	if (malloc(too_much) || errno != ENOMEM || calloc(too_much, 4))
		abort();
	errno = EDOM;
	free_at_once();
	if (errno != EDOM)
		abort();
}

FUNCTION void family(void)
{
	leak_malloc(1000);
	leak_calloc();
	leak_realloc();
	leak_aligned();
	free_at_once();
	free_later();
	leak_mmap();
	leak_mremap();
	only_reserve();
}

/* Each frame takes 1 KiB. */
FUNCTION void recurse(long depth)
{
	char filler[1024];

	KEEP(filler);
	if (depth)
		recurse(depth - 1);
	else
		leak_malloc(7777);
	KEEP(filler);
}

FUNCTION void *recurse_in_thread(void *depth)
{
	recurse((long)depth);
	return NULL;
}

FUNCTION void on_other_stack(void)
{
	leak_malloc(8888);
	KEEP(0);
}

FUNCTION void stacks(long depth)
{
	static ucontext_t back, there;
	pthread_t thread;

	recurse(depth);
	pthread_create(&thread, NULL, recurse_in_thread, (void *)depth);
	pthread_join(thread, NULL);
	getcontext(&there);
	there.uc_link = &back;
	there.uc_stack = (stack_t){ .ss_sp = ANONYMOUS(1 << 17, PROT_READ | PROT_WRITE),
				    .ss_size = 1 << 17 };
	mprotect((char *)there.uc_stack.ss_sp + (1 << 16), 1 << 16, PROT_NONE);
	there.uc_stack.ss_size /= 2;
	makecontext(&there, on_other_stack, 0);
	swapcontext(&back, &there);
}

static void *_Atomic shared[64];

/* Frees what any thread has allocated. */
FUNCTION void *exchange(void *count)
{
	for (long i = 0; i < (long)count; i++)
		free(__atomic_exchange_n((void **)&shared[i % 64], malloc(100), __ATOMIC_ACQ_REL));
	leak_malloc(1111);
	return NULL;
}

FUNCTION void threads(long count)
{
	pthread_t all[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&all[i], NULL, exchange, (void *)count);
	for (int i = 0; i < 4; i++)
		pthread_join(all[i], NULL);
}

FUNCTION void *leak_in_parent(void)
{
	void *block = malloc(10000);

	KEEP(block);
	return block;
}

FUNCTION void leak_in_child(void)
{
	KEEP(malloc(20000));
}

FUNCTION void hold_until_exec(void)
{
	KEEP(malloc(40000));
}

FUNCTION void processes(char *program)
{
	void *inherited = leak_in_parent();

	if (!fork()) {
		free(inherited);
		leak_in_child();
		_exit(0);
	}
	wait(NULL);
	if (!fork()) {
		hold_until_exec();
		execl(program, program, "leak", "30000", NULL);
	}
	wait(NULL);
}

FUNCTION void churn(long count, size_t size)
{
	for (long i = 0; i < count; i++) {
		void *block = malloc(size);

		KEEP(block);
		free(block);
	}
}

/* Says "ready", and does the rest once its input ends. */
static void await_input(void)
{
	char byte;

	if (write(STDOUT_FILENO, "ready\n", 6) < 0)
		exit(1);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
}

FUNCTION void hold_for_a_while(void)
{
	void *block = leak_in_parent();

	leak_mmap();
	free_at_once();
	await_input();
	free(block);
	leak_malloc(1000);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (getenv("AWAIT_INPUT"))
		await_input();
	if (!strcmp(mode, "family"))
		family();
	else if (!strcmp(mode, "fail"))
		fail();
	else if (!strcmp(mode, "stacks"))
		stacks(number);
	else if (!strcmp(mode, "threads"))
		threads(number);
	else if (!strcmp(mode, "processes"))
		processes(argv[0]);
	else if (!strcmp(mode, "holding"))
		hold_for_a_while();
	else if (!strcmp(mode, "churn"))
		churn(number, 1000);
	else if (!strcmp(mode, "flood"))
		churn(number, 100000);
	else if (!strcmp(mode, "leak") || !strcmp(mode, "killed"))
		leak_malloc((size_t)number);
	else
		return 2;
	if (!strcmp(mode, "killed"))
		raise(SIGKILL);
	return write(STDOUT_FILENO, "done\n", 5) != 5;
}
