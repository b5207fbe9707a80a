/* Which bucket of a histogram a value falls in. BPF programs include this header too. */
#pragma once

#ifndef __bpf__
#include "util/base/types.h"
#endif

/* A bucket is a value's top bits. Its octave is how many were shifted out below them. */
enum {
	HISTOGRAM_BITS = 7,
	NR_OCTAVES = 64 - HISTOGRAM_BITS + 1,
	OCTAVE_BUCKETS = 1 << (HISTOGRAM_BITS - 1) /* the first octave has twice as many */
};

static inline u32 octave_of(u64 value)
{
#ifdef __bpf__
	/* BPF has no instruction that counts bits. Without branches, it is verified sooner. */
	u32 octave = 0;

	value >>= HISTOGRAM_BITS - 1;
#pragma unroll
	for (u32 power = 6; power--;) {
		u64 above = -(value >> (1 << power));

		asm volatile("" : "+r"(above));
		octave += (above >> 63) << power;
		value >>= (above >> 63) << power;
	}
	return octave;
#else
	return (u32)(64 - HISTOGRAM_BITS - __builtin_clzll(value | OCTAVE_BUCKETS));
#endif
}

/* Buckets are numbered from 0, without gaps. */
static inline u32 bucket_of(u64 value)
{
	u32 octave = octave_of(value);

	return octave * OCTAVE_BUCKETS + (u32)(value >> octave);
}

static inline u64 bucket__lowest(u32 bucket)
{
	u32 octave = bucket < OCTAVE_BUCKETS ? 0 : bucket / OCTAVE_BUCKETS - 1;

	return (u64)(bucket - octave * OCTAVE_BUCKETS) << octave;
}
