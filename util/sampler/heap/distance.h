/*
 * How many bytes lie between two samples. Each byte has the same chance, so the distances follow an
 * exponential distribution, and no pattern in the program can fall into step with them. This is for
 * the library and for BPF programs, so it uses no floating point.
 */
#pragma once

#ifndef __bpf__
#include "util/base/types.h"
#endif

#define LN_2 0xb17217f8 /* times 2^32 */

/* Of value / 2^64, negated, and times 2^24. Each squaring of the mantissa gives one bit. */
static inline u64 negated_log2(u64 value)
{
	u64 result = 1 << 24;

	/* BPF has no instruction that counts leading zeroes. */
	for (u64 width = 32; width; width /= 2) {
		u64 zeroes = ((value >> (64 - width)) - 1) >> 58 & width;

		value <<= zeroes;
		result += zeroes << 24;
	}

	u64 mantissa = value >> 32;

	for (u64 bit = 1 << 23; bit > 1 << 3; bit /= 2) {
		u64 square = mantissa * mantissa >> 31, carry = square >> 32;

		mantissa = square >> carry;
		result -= bit * carry;
	}
	return result;
}

/* The interval is below 2^32. The first allocation that reaches the distance is sampled. */
static inline u64 heap__draw_distance(u64 interval, u64 random)
{
	return interval == 1 ? 1 : ((negated_log2(random | 1) * LN_2 >> 32) * interval >> 24) + 1;
}
