/*
 * A peak, a leak and churn, all of small allocations, each beside ones that only look like it. It
 * prints what each function truly had in each view, as "VIEW FUNCTION BYTES COUNT".
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define GIB ((size_t)1 << 30)
#define KEPT __attribute__((noinline))
/* Each function calls malloc() itself, and the compiler cannot see that the result is unused. */
#define ALLOCATE(account, least, most)                                  \
	({                                                              \
		void *block_ = malloc(next_size(account, least, most)); \
		__asm__ volatile("" : : "r"(block_) : "memory");        \
		block_;                                                 \
	})

struct account {
	size_t bytes, count;
	unsigned int seed;
};

static size_t next_size(struct account *account, size_t least, size_t most)
{
	size_t size = least + (size_t)rand_r(&account->seed) % (most - least);

	account->bytes += size;
	account->count++;
	return size;
}

static KEPT void **spikes(struct account *account)
{
	void **list = NULL;

	while (account->bytes < 3 * GIB / 2) {
		void **block = ALLOCATE(account, 8192, 65536);

		*block = list;
		list = block;
	}
	return list;
}

static KEPT void *churns(void *account)
{
	while (((struct account *)account)->bytes < 2 * GIB)
		free(ALLOCATE(account, 64, 512));
	return NULL;
}

/* Another allocation comes before each free, so nothing here is temporary, and nothing leaks. */
static KEPT void *recycles(void *account)
{
	void *previous = NULL;

	while (((struct account *)account)->bytes < 3 * GIB) {
		void *block = ALLOCATE(account, 64, 4096);

		free(previous);
		previous = block;
	}
	free(previous);
	return NULL;
}

static KEPT void leaks(struct account *account)
{
	while (account->bytes < GIB)
		ALLOCATE(account, 8192, 65536);
}

static void tell(const char *view_and_function, const struct account *account)
{
	printf("%s %zu %zu\n", view_and_function, account->bytes, account->count);
}

int main(void)
{
	struct account spiked = { 0 }, churned = { 0 }, recycled = { 0 }, leaked = { 0 };
	pthread_t churner, recycler;

	pthread_create(&churner, NULL, churns, &churned);
	pthread_create(&recycler, NULL, recycles, &recycled);
	for (void **list = spikes(&spiked), **next; list; list = next) {
		next = *list;
		free(list);
	}
	leaks(&leaked);
	pthread_join(churner, NULL);
	pthread_join(recycler, NULL);
	tell("live leaks", &leaked);
	tell("peak spikes", &spiked);
	tell("temporary churns", &churned);
	tell("allocated recycles", &recycled);
	return 0;
}
