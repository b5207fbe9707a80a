/* A session's records in time order, batch by batch, with the frames of its samples named. */
#pragma once

#include "util/hist/names.h"
#include "util/pipeline/session.h"

enum frames_wanted {
	NO_FRAMES,
	OWN_FRAMES,
	WHOLE_STACKS
};

struct sequence_options {
	enum frames_wanted frames;
	enum frame_choice choice;
	size_t max_frames; /* 0 is no limit */
	enum place_detail details;
};

struct named_address {
	u64 address; /* as recorded */
	u32 frame;   /* an id in the names */
};

/* Entries are worked on in chunks of this many, on all cores. */
enum {
	SEQUENCE_CHUNK = 128
};

struct chunk_frame {
	struct frame frame;
	u32 id, hash;
	u64 address;
};

struct sequence_chunk {
	VECTOR(struct named_address) addresses;
	u32 starts[SEQUENCE_CHUNK + 1];
	u32 nr_shared[SEQUENCE_CHUNK];

	/* While it is walked, each address's frame is an index into these. */
	VECTOR(struct chunk_frame) frames;
	VECTOR(struct named_address) stack; /* the walker's last result */
	bool has_new_frames;
};

struct sequence {
	struct session *session;
	struct sequence_options options;
	entry_vector entries;	    /* the present batch's, borrowed */
	u64_vector first_addresses; /* by frame: where it was first met */
	struct names names;
	VECTOR(struct sequence_chunk) chunks;
	VECTOR(struct walker) walkers;
};

/* The session must outlive it. */
static inline void sequence__init(struct sequence *sequence, struct session *session,
				  struct sequence_options options)
{
	*sequence = (struct sequence){ .session = session, .options = options };
}

/* Moves on to the next batch. False after the last. */
bool sequence__next(struct sequence *sequence);
/* Between the batches of a live session: lets go of code that is neither mapped nor named. */
void sequence__sweep(struct sequence *sequence);
void sequence__exit(struct sequence *sequence);

static inline size_t sequence__nr_chunks(const struct sequence *sequence)
{
	return howmany(sequence->entries.count, SEQUENCE_CHUNK);
}

struct named_stack {
	const struct named_address *data; /* innermost first */
	size_t count;
	size_t nr_shared; /* outer frames that it has in common with the stack that ends at `data`
			   */
};

static inline struct named_stack sequence__stack(const struct sequence *sequence, size_t entry)
{
	if (sequence->options.frames == NO_FRAMES)
		return (struct named_stack){ 0 };

	const struct sequence_chunk *chunk = &sequence->chunks.data[entry / SEQUENCE_CHUNK];
	const u32 *start = &chunk->starts[entry % SEQUENCE_CHUNK];

	return (struct named_stack){
		.data = start[1] > start[0] ? chunk->addresses.data + start[0] : NULL,
		.count = start[1] - start[0],
		.nr_shared = chunk->nr_shared[entry % SEQUENCE_CHUNK],
	};
}
