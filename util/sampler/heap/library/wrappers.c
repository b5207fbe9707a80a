/* The functions that take the place of the allocator's. Each passes its call on unchanged. */
#include "util/sampler/heap/library/library.h"

#include <stdarg.h>

/* clang-format off */
/* Each has a name, its parameters, the same as arguments, and for an allocator, the size. */
#define ALLOCATORS(X)									\
	X(malloc, (size_t size), (size), size)						\
	X(calloc, (size_t count, size_t size), (count, size), (count * size))		\
	X(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)	\
	X(memalign, (size_t alignment, size_t size), (alignment, size), size)		\
	X(valloc, (size_t size), (size), size)						\
	X(pvalloc, (size_t size), (size), size)

/* C++'s operators take an alignment, a size or std::nothrow in any of their further words. */
#define NEW_OPERATORS(X, name)								\
	X(name, (size_t size), (size))							\
	X(name##RKSt9nothrow_t, (size_t size, size_t b), (size, b))			\
	X(name##St11align_val_t, (size_t size, size_t b), (size, b))			\
	X(name##St11align_val_tRKSt9nothrow_t, (size_t size, size_t b, size_t c), (size, b, c))

#define DELETE_OPERATORS(X, name)							\
	X(name, (void *block), (block))							\
	X(name##m, (void *block, size_t b), (block, b))					\
	X(name##RKSt9nothrow_t, (void *block, size_t b), (block, b))			\
	X(name##St11align_val_t, (void *block, size_t b), (block, b))			\
	X(name##mSt11align_val_t, (void *block, size_t b, size_t c), (block, b, c))	\
	X(name##St11align_val_tRKSt9nothrow_t, (void *block, size_t b, size_t c), (block, b, c))

#define OPERATORS(X) NEW_OPERATORS(X, _Znwm) NEW_OPERATORS(X, _Znam)

#define RELEASERS(X)									\
	X(free, (void *block), (block))							\
	X(free_sized, (void *block, size_t b), (block, b))				\
	X(free_aligned_sized, (void *block, size_t b, size_t c), (block, b, c))		\
	DELETE_OPERATORS(X, _ZdlPv) DELETE_OPERATORS(X, _ZdaPv)

#define WRAPPED(X)									\
	ALLOCATORS(X) OPERATORS(X) RELEASERS(X)						\
	X(realloc) X(posix_memalign) X(mmap) X(mmap64) X(munmap) X(mremap)

#define AS_MEMBER(name, ...) void *name;
#define DECLARE_EARLY(name, parameters, ...) static void early_##name parameters;
#define AS_EARLY(name, ...) .name = early_##name,
#define AS_FLAG(name, ...) bool name;
#define AS_CHECK(name, ...) is_allocator.name = address_range__has(allocator_code, next.name);
#define AS_LOOKUP(name, ...) next.name = symbols__next(#name);
/* clang-format on */

/* A wrapper then takes one fetch of the processor's. */
#define EXPORTED __attribute__((visibility("default"), aligned(CACHE_LINE)))
#define COLD __attribute__((cold, noinline))

RELEASERS(DECLARE_EARLY)

/* The functions that the program would have called. */
static struct {
	WRAPPED(AS_MEMBER)
} next = { RELEASERS(AS_EARLY) };

/* Empty for the C library's. Its own calls of the wrappers serve one that is counted already. */
static struct address_range allocator_code;
/* jemalloc and tcmalloc have some of their own. Any other gets its memory from malloc(). */
static struct {
	OPERATORS(AS_FLAG)
} is_allocator;

void wrappers__init(void)
{
	WRAPPED(AS_LOOKUP)
	allocator_code = symbols__find_segment(next.malloc);
	if (address_range__has(allocator_code, symbols__next("getpid")))
		allocator_code = (struct address_range){ 0 };
	OPERATORS(AS_CHECK)
}

/* For a call that comes before the library's start. Before glibc 2.34, dlsym() calls calloc(). */
static COLD void *find_early(void **function, const char *name)
{
	static THREAD_LOCAL volatile bool is_finding;

	if (is_finding)
		return NULL;
	is_finding = true;
	*function = symbols__next(name);
	is_finding = false;
	return *function;
}

/* Nothing passes before the start, so what has passed can use the first of these. */
#define KNOWN_NEXT(name) ((typeof(name) *)next.name)
#define NEXT(name) ((typeof(name) *)(next.name ?: find_early(&next.name, #name)))

#define CALLER __builtin_return_address(0)
#define IS_CALLED_BY_ALLOCATOR() address_range__has(allocator_code, CALLER)

static struct heap_note choose(size_t size, const void *caller)
{
	struct heap_note note = sampling__choose(HEAP_NOTE_ALLOCATED, size);

	note.is_sampled &= !address_range__has(allocator_code, caller);
	return note;
}

/* The wrappers jump to their cold parts, which so have the same caller. */
#define DEFINE_ALLOCATOR(name, parameters, arguments, bytes)                                       \
	EXPORTED void *name parameters;                                                            \
                                                                                                   \
	static COLD void *sampled_##name parameters                                                \
	{                                                                                          \
		struct heap_note note = choose(bytes, CALLER);                                     \
                                                                                                   \
		return NEXT(name) ? sampling__take_block(note, KNOWN_NEXT(name) arguments) : NULL; \
	}                                                                                          \
                                                                                                   \
	void *name parameters                                                                      \
	{                                                                                          \
		return sampling__passes(bytes) ? KNOWN_NEXT(name) arguments                        \
					       : sampled_##name arguments;                         \
	}

/* Where malloc() will take the sample, this stays on the stack: prof drops all frames up to it. */
#define DEFINE_OPERATOR(name, parameters, arguments)                                        \
	EXPORTED void *name parameters;                                                     \
                                                                                            \
	static COLD void *sampled_##name parameters                                         \
	{                                                                                   \
		struct heap_note note =                                                     \
			is_allocator.name ? choose(size, CALLER) : (struct heap_note){ 0 }; \
                                                                                            \
		return sampling__take_block(note, NEXT(name) arguments);                    \
	}                                                                                   \
                                                                                            \
	void *name parameters                                                               \
	{                                                                                   \
		return (is_allocator.name ? sampling__passes(size) : size < bytes_left)     \
			       ? KNOWN_NEXT(name) arguments                                 \
			       : sampled_##name arguments;                                  \
	}

#define DEFINE_RELEASER(name, parameters, arguments)   \
	EXPORTED void name parameters;                 \
                                                       \
	static void early_##name parameters            \
	{                                              \
		if (find_early(&next.name, #name))     \
			KNOWN_NEXT(name) arguments;    \
	}                                              \
                                                       \
	static COLD void checked_##name parameters     \
	{                                              \
		sampling__drop_block(block);           \
		KNOWN_NEXT(name) arguments;            \
	}                                              \
                                                       \
	void name parameters                           \
	{                                              \
		if (unlikely(blocks__may_have(block))) \
			checked_##name arguments;      \
		else                                   \
			KNOWN_NEXT(name) arguments;    \
	}

ALLOCATORS(DEFINE_ALLOCATOR)
OPERATORS(DEFINE_OPERATOR)
RELEASERS(DEFINE_RELEASER)

EXPORTED void *realloc(void *block, size_t size);
EXPORTED int posix_memalign(void **block, size_t alignment, size_t size);

void *realloc(void *block, size_t size)
{
	if (unlikely(blocks__may_have(block)))
		sampling__drop_block(block);
	if (sampling__passes(size))
		return KNOWN_NEXT(realloc)(block, size);

	struct heap_note note = choose(size, CALLER);

	return sampling__take_block(note, NEXT(realloc)(block, size));
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
	if (sampling__passes(size))
		return KNOWN_NEXT(posix_memalign)(block, alignment, size);

	struct heap_note note = choose(size, CALLER);
	int errnum = NEXT(posix_memalign)(block, alignment, size);

	sampling__take_block(note, errnum ? NULL : *block);
	return errnum;
}

/* Memory that cannot be written is only reserved. */
static void *note_map(void *start, size_t size, int protection, int flags)
{
	if (start == MAP_FAILED)
		return start;
	if ((flags & MAP_ANONYMOUS) && (protection & PROT_WRITE))
		sampling__take_mapping(HEAP_NOTE_MAPPED, start, size);
	else if (flags & MAP_FIXED)
		sampling__drop_mapping(HEAP_NOTE_UNMAPPED, start, size);
	return start;
}

#define DEFINE_MMAP(name)                                                                      \
	EXPORTED void *name(void *addr, size_t len, int prot, int flags, int fd, off_t offset) \
	{                                                                                      \
		void *start = NEXT(name)(addr, len, prot, flags, fd, offset);                  \
                                                                                               \
		return IS_CALLED_BY_ALLOCATOR() ? start : note_map(start, len, prot, flags);   \
	}

DEFINE_MMAP(mmap)
DEFINE_MMAP(mmap64)

EXPORTED int munmap(void *addr, size_t len)
{
	if (!IS_CALLED_BY_ALLOCATOR())
		sampling__drop_mapping(HEAP_NOTE_UNMAPPED, addr, len);
	return NEXT(munmap)(addr, len);
}

EXPORTED void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);

	void *target = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;

	va_end(rest);
	if (IS_CALLED_BY_ALLOCATOR())
		return NEXT(mremap)(addr, old_len, new_len, flags, target);
	sampling__drop_mapping(HEAP_NOTE_MOVING, addr, old_len);

	void *start = NEXT(mremap)(addr, old_len, new_len, flags, target);

	if (start == MAP_FAILED)
		sampling__take_mapping(HEAP_NOTE_MOVED, addr, old_len);
	else
		sampling__take_mapping(HEAP_NOTE_MOVED, start, new_len);
	return start;
}
