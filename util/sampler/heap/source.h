/* Where heap notes come from. Once the run has begun, only the gathering thread calls a source. */
#pragma once

#include "util/sampler/sampler.h"

struct heap_source {
	const struct heap_source_type *type;
	u64 poll_ns;	 /* how soon it should be drained again */
	bool ends_round; /* a process is waiting until prof has followed what was drained */
};

struct heap_source_type {
	/* Sets `*opened` even if it fails. `other` samples CPU time or tracks tasks, or is NULL. */
	struct error *(*open)(const struct sampler_setup *setup, const struct sampler *other,
			      struct heap_source **opened);
	/* `followed_ns` is the sampler's. */
	void (*drain)(struct heap_source *source, u64 followed_ns, struct strbuf *round);
	/* As the sampler's, and from the same thread. */
	bool (*read_frames)(struct heap_source *source, s32 pid,
			    const struct script_layout *layout);
	void (*release)(struct heap_source *source);
};

extern const struct heap_source_type heap_channels_type, heap_probes_type;
