/*
 * Allocation and scope-bound ownership.
 *
 * libiberty's xmalloc family ends the process when memory runs out, so no caller checks.
 * A variable marked AUTO(type) is released when its scope ends; TAKE() hands it on instead.
 */
#pragma once

#include "util/base/types.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/libiberty.h>

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)xcalloc((count), sizeof(type)))

/* A formatted string, which the caller frees. libiberty's xasprintf() misreads %zu. */
PRINTF(1) char *format_new(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *vformat_new(const char *format, va_list arguments);
/* The same for the arguments that follow `format` in the calling function. */
#define FORMAT_ARGUMENTS(format)                               \
	({                                                     \
		va_list arguments_;                            \
		va_start(arguments_, format);                  \
		char *text_ = vformat_new(format, arguments_); \
		va_end(arguments_);                            \
		text_;                                         \
	})
#pragma GCC poison xasprintf xvasprintf

#define HUGE_PAGE (2 * MIB)

/* Like xmalloc(), for memory that will all be written: it asks for huge pages, which fault less. */
void *memory__allocate_large(size_t size);
/* For a thread that will allocate megabytes in small pieces: the first come from huge pages too. */
void memory__prefer_huge_pages(void);

#define TAKE(pointer)                               \
	({                                          \
		typeof(pointer) taken_ = (pointer); \
		(pointer) = NULL;                   \
		taken_;                             \
	})

#define TAKE_FD(fd)                \
	({                         \
		int taken_ = (fd); \
		(fd) = -1;         \
		taken_;            \
	})

/* Lets `AUTO(thing) *x` call thing__delete(x). */
#define DEFINE_AUTO(type)                                      \
	static inline void type##__cleanup(struct type **self) \
	{                                                      \
		type##__delete(*self);                         \
	}
#define AUTO(type) __attribute__((cleanup(type##__cleanup))) struct type

/* For a struct held by value: `SCOPED(thing) x = { 0 }` calls thing__exit(&x). */
#define SCOPED(type) __attribute__((cleanup(type##__exit))) struct type

static inline void memory__cleanup(void *pointer)
{
	free(*(void **)pointer);
}

static inline void fd__close(int *fd)
{
	if (*fd >= 0)
		close(TAKE_FD(*fd));
}

static inline void stream__cleanup(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

#define AUTO_FREE __attribute__((cleanup(memory__cleanup)))
#define AUTO_FD __attribute__((cleanup(fd__close))) int
#define AUTO_FILE __attribute__((cleanup(stream__cleanup))) FILE
