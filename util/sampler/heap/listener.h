/* prof's end of the socket through which processes hand over their channels. */
#pragma once

#include "util/base/error.h"
#include "util/base/vector.h"
#include "util/sampler/heap/channel.h"

struct heap_listener {
	int socket;
	u64 key;
	int_vector pending; /* connections that have not spoken yet, oldest first */
};

struct new_channel {
	s32 pid; /* as the kernel tells it */
	struct heap_greeting greeting;
	u64 inode;
	struct heap_channel *channel; /* for heap_channel__unmap() */
};

MUST_CHECK struct error *heap_listener__init(struct heap_listener *listener,
					     const struct heap_settings *settings);
/* False if there is none for now. It never waits. */
bool heap_listener__next(struct heap_listener *listener, struct new_channel *found);
void heap_listener__exit(struct heap_listener *listener);

void heap_channel__unmap(struct heap_channel *channel);
