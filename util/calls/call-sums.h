/*
 * Calls as a BPF program adds them up. Its map has a `struct call_sums` for each row of a table and
 * each range of durations that occurs, so that one look-up serves a call. call-table.h reads them.
 */
#pragma once

#include "util/calls/open-call.h"
#include "util/sched/buckets.h"

/* What does not matter to a table stays 0. */
struct call_key {
	s32 pid, tid;
	u32 callee; /* a system call or a function, as the table's owner numbers them */
	u32 errnum; /* 0 for calls that succeeded */
};

struct call_sums_key {
	struct call_key calls;
	u32 range;
};

struct call_sums {
	u64 total_ns, longest_ns;
	u64 counts[OCTAVE_BUCKETS];
};

static inline u32 call_time__range(const struct call_time *time)
{
	return bucket_of(time->ns) / OCTAVE_BUCKETS;
}

/* With sums that other CPUs share, only `longest_ns` can lose a race. */
static inline void call_sums__add(struct call_sums *sums, const struct call_time *time)
{
	__sync_fetch_and_add(&sums->counts[bucket_of(time->ns) % OCTAVE_BUCKETS], 1);
	__sync_fetch_and_add(&sums->total_ns, time->new_ns);
	if (time->ns > sums->longest_ns)
		sums->longest_ns = time->ns;
}

#ifdef __bpf__
/* `map` is a hash from `struct call_sums_key` to `struct call_sums`. False if it is full. */
static __always_inline bool call_sums__count(void *map, struct call_key calls,
					     const struct call_time *time)
{
	static const struct call_sums none;
	struct call_sums_key key = { .calls = calls, .range = call_time__range(time) };
	struct call_sums *sums = bpf_map_lookup_elem(map, &key);

	if (!sums) {
		bpf_map_update_elem(map, &key, &none, BPF_NOEXIST);
		sums = bpf_map_lookup_elem(map, &key);
	}
	if (sums)
		call_sums__add(sums, time);
	return sums;
}
#endif
