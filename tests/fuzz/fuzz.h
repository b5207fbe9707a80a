/* What the fuzz targets share. Each .c file here is one target; Documentation/limits.md lists them.
 */
#pragma once

#include "util/base/file.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

#define REQUIRE(condition)                                          \
	do {                                                        \
		if (!(condition)) {                                 \
			fprintf(stderr, "false: %s\n", #condition); \
			abort();                                    \
		}                                                   \
	} while (0)

/* The path of a file in memory that holds these bytes until the next call. */
static inline char *as_file(const u8 *bytes, size_t size)
{
	static char *path;
	static int fd;

	if (!path) {
		fd = memfd_create("input", 0);
		path = format_new("/proc/self/fd/%d", fd);
	}
	REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
	return path;
}

/* Reads all of a name that may be NULL, so that the sanitizer sees one that has no end. */
static inline void touch(const char *name)
{
	free(text__printable(name ?: ""));
}
