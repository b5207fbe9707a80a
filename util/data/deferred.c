#include "util/data/deferred.h"

enum {
	MARKER_AND_COOKIE = 2
};

bool deferred_chains__hold(struct deferred_chains *chains, const struct sample *sample)
{
	size_t length = sample->chain_length, size = sample->record->size;

	if (length < MARKER_AND_COOKIE || sample->chain[length - 2] != CONTEXT_USER_DEFERRED)
		return false;

	waiting_samples *samples = map__at(
		&chains->waiting, { .cookie = sample->chain[length - 1], .tid = sample->tid });

	vector__push(samples,
		     { .event = sample->event, .record = xmemdup(sample->record, size, size) });
	return true;
}

static void discard(waiting_samples *samples)
{
	vector__for_each(waiting, samples)
		free(waiting->record);
	vector__free(samples);
}

static void join(waiting_samples *samples, const void *frames, size_t nr_frames, struct strbuf *out)
{
	AUTO_VECTOR u64_vector chain = { 0 };

	vector__for_each(waiting, samples) {
		struct sample sample;

		sample__decode(&sample, waiting->event, waiting->record);
		chain.count = 0;
		vector__append(&chain, sample.chain, sample.chain_length - MARKER_AND_COOKIE);
		if (frames) {
			vector__push(&chain, PERF_CONTEXT_USER);
			vector__append(&chain, frames, nr_frames);
		}
		sample__rewrite(&sample, &chain, STACK_UNCHECKED, KEEP_USER_STATE, out);
	}
	discard(samples);
}

void deferred_chains__complete(struct deferred_chains *chains, s32 tid, const struct record *record,
			       struct strbuf *out)
{
	struct cursor body = record__body(record);
	struct deferred_key key = { .cookie = cursor__u64(&body), .tid = tid };
	u64 nr_frames = cursor__u64(&body);
	waiting_samples *samples = map__find(&chains->waiting, key);

	if (!samples)
		return;
	join(samples, cursor__array(&body, nr_frames, sizeof(u64)), nr_frames, out);
	map__remove(&chains->waiting, key);
}

void deferred_chains__give_up(struct deferred_chains *chains, struct strbuf *out)
{
	vector__for_each(entry, &chains->waiting)
		join(&entry->value, NULL, 0, out);
	map__free(&chains->waiting);
}

void deferred_chains__exit(struct deferred_chains *chains)
{
	vector__for_each(entry, &chains->waiting)
		discard(&entry->value);
	map__free(&chains->waiting);
}
