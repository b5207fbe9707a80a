/* The integer types and small macros that every file uses. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

/* For pointing into a recording, where nothing is aligned. */
typedef u64 __attribute__((aligned(1))) unaligned_u64;
typedef u32 __attribute__((aligned(1))) unaligned_u32;
typedef u16 __attribute__((aligned(1))) unaligned_u16;

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)
#define CACHE_LINE 64
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define BIT(n) (UINT64_C(1) << (n))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PACKED __attribute__((packed))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define array__for_each(item, array) \
	for (typeof(&(array)[0]) item = (array); item < (array) + COUNT_OF(array); item++)

struct address_range {
	u64 start, end;
};

static inline u64 load_u64(const void *at)
{
	return *(const unaligned_u64 *)at;
}

static inline u32 load_u32(const void *at)
{
	return *(const unaligned_u32 *)at;
}

static inline double percent(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0.0;
}

enum tristate {
	UNDECIDED,
	YES,
	NO
};

static inline bool tristate__or(enum tristate value, bool otherwise)
{
	return value == UNDECIDED ? otherwise : value == YES;
}

/*
 * Starts loading a cache line. To GCC the builtin has no effect, so it drops the calls of a
 * function that does nothing else. The empty statement counts as one.
 */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}
