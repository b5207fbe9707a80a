#pragma once

#include "util/base/types.h"

#include <sys/time.h>
#include <time.h>

static inline u64 timespec__ns(struct timespec time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_nsec;
}

static inline u64 timeval__ns(struct timeval time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_usec * NSEC_PER_USEC;
}

static inline u64 clock__read_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return timespec__ns(now);
}

static inline u64 clock__now_ns(void)
{
	return clock__read_ns(CLOCK_MONOTONIC);
}
