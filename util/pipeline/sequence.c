#include "util/pipeline/sequence.h"

#include "util/hist/shown-frames.h"

/* The frame is looked up later, with the chunk's others, so that the cache misses overlap. */
static struct named_address add_frame(const struct sequence *sequence, struct sequence_chunk *chunk,
				      const struct walked_frame *walked)
{
	u32 hash = map__prefetch_slot(&sequence->names.frames, &walked->frame);

	vector__push(
		&chunk->frames,
		{ .frame = walked->frame, .id = NO_ID, .hash = hash, .address = walked->address });
	return (struct named_address){ .address = walked->address,
				       .frame = (u32)chunk->frames.count - 1 };
}

/* Returns how many outer frames the sample shares with the one before. */
static size_t walk_sample(const struct sequence *sequence, struct sequence_chunk *chunk,
			  struct walker *walker, const struct entry *entry)
{
	struct sample sample;

	entry__decode(entry, &sample);

	struct task_view task =
		machine__view(sequence->session->machine, sample.pid, sample.tid, entry->when);

	if (sequence->options.frames == OWN_FRAMES ||
	    !sample_types__have_stacks(entry->event->attr.sample_type)) {
		struct walked_frame own =
			shown_frames__own(walker, &task, &sample, sequence->options.choice);

		vector__push(&chunk->addresses, add_frame(sequence, chunk, &own));
		chunk->stack.count = 0;
		return 0;
	}
	shown_frames__walk(walker, &task, &sample, sequence->options.choice,
			   sequence->options.max_frames ?: SIZE_MAX);

	size_t nr_new = walker__keep_shared(walker, &chunk->stack);

	for (size_t i = 0; i < nr_new; i++)
		chunk->stack.data[i] = add_frame(sequence, chunk, &walker->frames.data[i]);
	vector__append(&chunk->addresses, chunk->stack.data, chunk->stack.count);
	return chunk->stack.count - nr_new;
}

static void find_ids(const struct sequence *sequence, struct sequence_chunk *chunk)
{
	chunk->has_new_frames = false;
	vector__for_each(frame, &chunk->frames)
		map__prefetch_entry(&sequence->names.frames, frame->hash);
	vector__for_each(frame, &chunk->frames) {
		frame->id = names__find(&sequence->names, &frame->frame);
		chunk->has_new_frames |= frame->id == NO_ID;
	}
}

static void give_out_ids(struct sequence_chunk *chunk)
{
	vector__for_each(at, &chunk->addresses)
		at->frame = chunk->frames.data[at->frame].id;
}

static void walk_chunk(void *context, size_t index, size_t worker)
{
	struct sequence *sequence = context;
	struct sequence_chunk *chunk = &sequence->chunks.data[index];
	const struct entry *entries = sequence->entries.data + index * SEQUENCE_CHUNK;
	size_t count = MIN(sequence->entries.count - index * SEQUENCE_CHUNK, SEQUENCE_CHUNK);

	chunk->addresses.count = chunk->frames.count = chunk->stack.count = 0;
	for (size_t i = 0; i < count; i++) {
		entries__prefetch(&sequence->entries, index * SEQUENCE_CHUNK + i);
		chunk->nr_shared[i] =
			entries[i].record->type == PERF_RECORD_SAMPLE
				? (u32)walk_sample(sequence, chunk, &sequence->walkers.data[worker],
						   &entries[i])
				: 0;
		chunk->starts[i + 1] = (u32)chunk->addresses.count;
	}
	find_ids(sequence, chunk);
	if (!chunk->has_new_frames)
		give_out_ids(chunk);
}

static void request_names(struct sequence *sequence, struct sequence_chunk *chunk)
{
	if (!chunk->has_new_frames)
		return;
	vector__for_each(frame, &chunk->frames) {
		if (frame->id == NO_ID)
			frame->id = names__request(&sequence->names, &frame->frame);
		if (frame->id == sequence->first_addresses.count)
			vector__push(&sequence->first_addresses, frame->address);
	}
	give_out_ids(chunk);
}

static void name_frames(struct sequence *sequence)
{
	struct session *session = sequence->session;
	size_t nr_chunks = sequence__nr_chunks(sequence);

	if (!sequence->walkers.count)
		names__init(&sequence->names, session->objects, session->pool,
			    sequence->options.details);
	while (sequence->walkers.count < pool__size(session->pool))
		walker__init(vector__extend(&sequence->walkers, 1), session->arch, session->cfi);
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

void sequence__sweep(struct sequence *sequence)
{
	struct session *session = sequence->session;
	AUTO_FREE bool *is_used = NEW_ARRAY(bool, session->objects->objects.count);

	vector__for_each(frame, &sequence->names.frames)
		is_used[frame->key.object] = true;
	if (!live__sweep(session->live, is_used))
		return;
	vector__for_each(walker, &sequence->walkers)
		unwinder__exit(&walker->unwinder);
}

void sequence__exit(struct sequence *sequence)
{
	vector__for_each(chunk, &sequence->chunks) {
		vector__free(&chunk->addresses);
		vector__free(&chunk->frames);
		vector__free(&chunk->stack);
	}
	vector__for_each(walker, &sequence->walkers)
		walker__exit(walker);
	vector__free(&sequence->chunks);
	vector__free(&sequence->walkers);
	vector__free(&sequence->first_addresses);
	names__exit(&sequence->names);
}
