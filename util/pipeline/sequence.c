#include "util/pipeline/sequence.h"

static void add_address(const struct sequence *sequence, struct sequence_chunk *chunk,
			const struct walked_frame *walked)
{
	u32 id = names__find(&sequence->names, &walked->frame);

	vector__push(&chunk->addresses, { walked->address, id });
	if (id == NO_ID)
		vector__push(&chunk->unnamed, walked->frame);
}

static void walk_sample(const struct sequence *sequence, struct sequence_chunk *chunk,
			struct walker *walker, const struct entry *entry)
{
	struct sample sample;

	entry__decode(entry, &sample);

	struct task_view task =
		machine__view(sequence->session->machine, sample.pid, sample.tid, entry->when);

	if (sequence->options.frames == OWN_FRAMES ||
	    !sample_types__have_stacks(entry->event->attr.sample_type)) {
		add_address(sequence, chunk,
			    &(struct walked_frame){ frame__of_sample(&task, &sample), sample.ip });
		return;
	}
	walker__walk(walker, &task, &sample, sequence->options.max_frames ?: SIZE_MAX);
	vector__for_each(walked, &walker->frames)
		map__prefetch_slot(&sequence->names.frames, &walked->frame);
	vector__for_each(walked, &walker->frames)
		add_address(sequence, chunk, walked);
}

static void walk_chunk(void *context, size_t index, size_t worker)
{
	struct sequence *sequence = context;
	struct sequence_chunk *chunk = &sequence->chunks.data[index];
	const struct entry *entries = sequence->entries.data + index * SEQUENCE_CHUNK;
	size_t count = MIN(sequence->entries.count - index * SEQUENCE_CHUNK, SEQUENCE_CHUNK);

	chunk->addresses.count = chunk->unnamed.count = 0;
	for (size_t i = 0; i < count; i++) {
		entries__prefetch(&sequence->entries, index * SEQUENCE_CHUNK + i);
		if (entries[i].record->type == PERF_RECORD_SAMPLE)
			walk_sample(sequence, chunk, &sequence->walkers.data[worker], &entries[i]);
		chunk->starts[i + 1] = (u32)chunk->addresses.count;
	}
}

static void request_names(struct sequence *sequence, struct sequence_chunk *chunk)
{
	const struct frame *unnamed = chunk->unnamed.data;

	for (size_t i = 0; chunk->unnamed.count && i < chunk->addresses.count; i++) {
		struct named_address *at = &chunk->addresses.data[i];

		if (at->frame == NO_ID)
			at->frame = names__request(&sequence->names, unnamed++);
		if (at->frame == sequence->first_addresses.count)
			vector__push(&sequence->first_addresses, at->address);
	}
}

static void name_frames(struct sequence *sequence)
{
	struct session *session = sequence->session;
	size_t nr_chunks = sequence__nr_chunks(sequence);

	if (!sequence->walkers.count)
		sequence->names = (struct names){ session->objects, session->pool,
						  sequence->options.details };
	while (sequence->walkers.count < pool__size(session->pool))
		vector__push(&sequence->walkers,
			     { .arch = session->arch, .unwinder.store = session->cfi });
	vector__resize(&sequence->chunks, MAX(sequence->chunks.count, nr_chunks));
	pool__run(session->pool, nr_chunks, walk_chunk, sequence);
	for (size_t i = 0; i < nr_chunks; i++)
		request_names(sequence, &sequence->chunks.data[i]);
	names__resolve(&sequence->names, false);
}

bool sequence__next(struct sequence *sequence)
{
	struct batch *batch = session__next(sequence->session);

	if (!batch)
		return false;
	sequence->entries = *batch__in_order(batch);
	if (sequence->options.frames != NO_FRAMES) {
		session__expect_names(sequence->session, batch);
		name_frames(sequence);
	}
	return true;
}

void sequence__exit(struct sequence *sequence)
{
	vector__for_each(chunk, &sequence->chunks) {
		vector__free(&chunk->addresses);
		vector__free(&chunk->unnamed);
	}
	vector__for_each(walker, &sequence->walkers)
		walker__exit(walker);
	vector__free(&sequence->chunks);
	vector__free(&sequence->walkers);
	vector__free(&sequence->first_addresses);
	names__exit(&sequence->names);
}
