/*
 * What is known of the timed functions' calls, whether prof pairs their hits or a BPF program does.
 */
#pragma once

#include "util/calls/call-table.h"
#include "util/calls/pairing.h"
#include "util/calls/slow-calls.h"

struct function_times {
	struct slowness slowness;
	struct call_table table; /* a row for each function, in their order */
	/* These two are by function as well. */
	VECTOR(struct function_counts) counts;
	VECTOR(struct slow_calls) slow;
	u64 nr_lost_hits, nr_lost_spans;

	struct pairing pairing;
	MAP(struct call_place, u64_vector) go_frames;
};

void function_times__init(struct function_times *times, size_t nr_functions,
			  struct slowness slowness);
/* Hits come in time order, without a `go_position`. `resumed_ns` is the end of the latest pause. */
void function_times__add_hit(struct function_times *times, const struct site_roles *roles,
			     struct site_hit hit, u64 resumed_ns);
void function_times__add_loss(struct function_times *times, u64 nr_hits);
/* Counts the calls that did not return, and selects the slow ones. */
void function_times__finish(struct function_times *times);
void function_times__exit(struct function_times *times);

static inline const struct call_row *function_times__row(const struct function_times *times,
							 size_t function)
{
	return &times->table.rows.data[function].value;
}
