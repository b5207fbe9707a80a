#include "util/live/queue.h"

#define MOST_QUEUED (128 * MIB)

enum {
	MOST_SPARE = 4
};

void round_queue__init(struct round_queue *queue)
{
	*queue = (struct round_queue){ .lock = PTHREAD_MUTEX_INITIALIZER,
				       .changed = PTHREAD_COND_INITIALIZER };
}

void round_queue__exit(struct round_queue *queue)
{
	vector__for_each(round, &queue->rounds)
		strbuf__exit(&round->records);
	vector__for_each(buffer, &queue->spare)
		strbuf__exit(buffer);
	vector__free(&queue->rounds);
	vector__free(&queue->spare);
}

void round_queue__push(struct round_queue *queue, struct round *round)
{
	LOCK(&queue->lock);

	while (queue->nr_bytes > MOST_QUEUED && !queue->is_closed)
		pthread_cond_wait(&queue->changed, &queue->lock);
	queue->nr_bytes += round->records.count;
	vector__push(&queue->rounds, *round);
	round->records =
		queue->spare.count ? queue->spare.data[--queue->spare.count] : (struct strbuf){ 0 };
	pthread_cond_broadcast(&queue->changed);
}

u32 round_queue__shedding_level(struct round_queue *queue)
{
	LOCK(&queue->lock);
	size_t eighths = MIN(queue->nr_bytes / (MOST_QUEUED / 8), 8);

	return eighths < 4 ? 0 : (u32)eighths - 3;
}

void round_queue__close(struct round_queue *queue)
{
	LOCK(&queue->lock);

	queue->is_closed = true;
	pthread_cond_broadcast(&queue->changed);
}

bool round_queue__pop(struct round_queue *queue, struct round *round)
{
	LOCK(&queue->lock);

	while (!queue->rounds.count && !queue->is_closed)
		pthread_cond_wait(&queue->changed, &queue->lock);
	if (!queue->rounds.count)
		return false;
	round->records.count = 0;
	if (queue->spare.count < MOST_SPARE)
		vector__push(&queue->spare, round->records);
	else
		strbuf__exit(&round->records);
	*round = queue->rounds.data[0];
	vector__splice(&queue->rounds, 0, 1, 0);
	queue->nr_bytes -= round->records.count;
	pthread_cond_broadcast(&queue->changed);
	return true;
}

bool round_queue__is_ready(struct round_queue *queue)
{
	LOCK(&queue->lock);

	return queue->rounds.count || queue->is_closed;
}
