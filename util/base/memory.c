#include "util/base/memory.h"

#include <sys/mman.h>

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
