/* Whole-file and whole-buffer input and output. */
#pragma once

#include "util/base/text.h"

#include <fcntl.h>

/*
 * Opens a path that came from outside for reading. Anything but a regular file is refused
 * unopened (EINVAL), since opening a FIFO blocks and opening a device can act on it.
 */
int file__open_regular(const char *path);

/*
 * Whether a descriptor that has just been opened may be kept for long. As they run short, only
 * those that are costly to do without may, and then none, so that there are always some for short
 * use.
 */
bool file__may_keep_open(int fd, bool is_costly_to_close);

/* From now on, reading past the end of a mapped file ends prof with a message, not with a crash. */
void file__guard_mappings(void);

/* Replaces the buffer's contents with the file's. False, with errno set, if it cannot be read. */
PRINTF(2) bool file__read(struct strbuf *contents, const char *path_format, ...);
/* The first line of a small file, which the caller frees, or NULL. */
PRINTF(1) char *file__read_line(const char *path_format, ...);
/* The number in a file such as a sysctl. */
s64 file__read_number(const char *path, s64 otherwise);
/* Adds a folder's entries in sorted order, hidden ones excepted. False if it cannot be read. */
PRINTF(2) bool file__list(struct strlist *names, const char *path_format, ...);

/* False, with errno set, on failure. */
bool file__write_all(int fd, const void *bytes, size_t size);

/* By the wall clock. 0 if the filesystem does not keep it. */
u64 file__created_ns(int fd);
