#include "util/base/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#define HEAP_IN_HUGE_PAGES (24 * MIB)

void *memory__allocate_large(size_t size)
{
	void *memory;

	if (size < HUGE_PAGE)
		return xmalloc(size);
	size = roundup(size, HUGE_PAGE);
	if (posix_memalign(&memory, HUGE_PAGE, size) != 0)
		xmalloc_failed(size);
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

/* The block has to be a part of the thread's heap, and to stay one when it is freed. */
static void keep_large_blocks_in_heaps(void)
{
	mallopt(M_MMAP_THRESHOLD, HEAP_IN_HUGE_PAGES + 2 * HUGE_PAGE);
	mallopt(M_TRIM_THRESHOLD, 2 * HEAP_IN_HUGE_PAGES);
}

void memory__prefer_huge_pages(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, keep_large_blocks_in_heaps);
	free(memory__allocate_large(HEAP_IN_HUGE_PAGES));
}

char *vformat_new(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		xmalloc_failed(strlen(format));
	return text;
}

char *format_new(const char *format, ...)
{
	return FORMAT_ARGUMENTS(format);
}
