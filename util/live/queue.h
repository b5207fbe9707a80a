/* Rounds of records on their way from the thread that gathers them to the one that uses them. */
#pragma once

#include "util/base/pool.h"
#include "util/base/strbuf.h"

/* What one pass over the sampler's buffers brought. */
struct round {
	struct strbuf records;
	u64 watermark_ns; /* no later round has a record from before this */
	bool is_last;
};

struct round_queue {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	VECTOR(struct round) rounds;
	VECTOR(struct strbuf) spare;
	size_t nr_bytes;
	bool is_closed;
};

void round_queue__init(struct round_queue *queue);
void round_queue__exit(struct round_queue *queue);

/*
 * Takes the buffer and leaves an empty one. It waits while the queue is full; the kernel then
 * counts what it has to drop.
 */
void round_queue__push(struct round_queue *queue, struct round *round);
/* 0 until the queue is half full, and then more for each further eighth: see `struct shedding`. */
u32 round_queue__shedding_level(struct round_queue *queue);
void round_queue__close(struct round_queue *queue);
/* Waits for a round, and swaps it for the buffer. False once the queue is closed and empty. */
bool round_queue__pop(struct round_queue *queue, struct round *round);
/* Whether round_queue__pop() would return at once. */
bool round_queue__is_ready(struct round_queue *queue);
