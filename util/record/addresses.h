/* Notes which addresses a recording holds, and at its end stores their names in it. */
#pragma once

#include "util/hist/quality.h"
#include "util/hist/shown-frames.h"

/* All zeroes is empty. */
struct sampled_addresses {
	MAP(struct frame, u64) frames; /* with the number of samples whose own frame it is */
	enum frame_choice choice;      /* by which a frame is a sample's own */
	bool has_stack; /* the walker's last one, whose outer frames the next may share */
};

static inline void sampled_addresses__add(struct sampled_addresses *addresses, struct frame frame,
					  bool is_leaf)
{
	frame.load = 0; /* which JIT code lay there is looked up when the recording is read */
	*map__at(&addresses->frames, frame) += is_leaf;
}

/* Notes all the addresses of a sample. Its stack is left in the walker, which nothing else uses. */
enum stack_state sampled_addresses__add_sample(struct sampled_addresses *addresses,
					       struct walker *walker, const struct task_view *task,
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

/* Sets the header's names and build ids, and counts the named samples. `quality` may be NULL. */
void sampled_addresses__store_names(const struct sampled_addresses *addresses,
				    const struct naming_options *options, struct header *header,
				    struct quality *quality);
void sampled_addresses__exit(struct sampled_addresses *addresses);
