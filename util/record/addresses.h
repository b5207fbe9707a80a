/* Notes which addresses a recording holds, and at its end stores their names in it. */
#pragma once

#include "util/hist/quality.h"
#include "util/hist/shown-frames.h"
#include "util/machine/data-place.h"

/* All zeroes is empty. */
struct sampled_addresses {
	MAP(struct frame, bool) frames;		/* the flag is for the owner's use */
	MAP(struct data_place, bool) variables; /* where each starts */
	enum frame_choice choice;		/* by which a frame is a sample's own */
	u32_vector stack; /* ids of the walker's last frames, of which the next may share some */
};

/* Returns the frame's id. */
static inline u32 sampled_addresses__add(struct sampled_addresses *addresses, struct frame frame)
{
	/* Which JIT code lay there is looked up when the recording is read. */
	if (!frame__is_mark(&frame))
		frame.load = 0;
	return map__intern(&addresses->frames, frame);
}

/* Notes all the addresses of a sample. Its stack is left in the walker, which nothing else uses. */
struct stack_outline sampled_addresses__add_sample(struct sampled_addresses *addresses,
						   struct walker *walker,
						   const struct task_view *task,
						   const struct sample *sample);

/* Called for each object that was hit, between its chunks of names and their end. */
typedef void naming_extra(void *context, struct object *object, const place_vector *places,
			  struct strbuf *names);

struct naming_options {
	struct object_set *objects;
	struct pool *pool;

	naming_extra *add_extra; /* may be NULL */
	void *context;
};

/* Sets the header's names and build ids, and tells what each frame is. `found` may be NULL. */
void sampled_addresses__store_names(const struct sampled_addresses *addresses,
				    const struct naming_options *options, struct header *header,
				    outlined_frames *found);
void sampled_addresses__exit(struct sampled_addresses *addresses);
