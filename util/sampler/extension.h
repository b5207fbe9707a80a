/*
 * What the perf sampler does besides draining its rings, such as counting each thread. An extension
 * runs in the gathering thread, and sees records as they come: at once, but in no order.
 */
#pragma once

#include "util/event/rings.h"
#include "util/sampler/sampler.h"

struct extension {
	const struct extension_type *type;
	const extension_list *all; /* those of the run; set once it is open */
	u64 poll_ns; /* how often it must see new records; 0 if once a round will do */
	int steps;   /* a BPF array through which its records get their readings, or 0 */
	u64 late_ns; /* how long after their time it may append records */
};

/* All but `open` and `release` may be NULL, and those too if a command brings the extension. */
struct extension_type {
	/*
	 * The events are chosen, but not open. Leaves `*opened` NULL if the run has no use for it.
	 */
	struct error *(*open)(const struct sampler_setup *setup, struct extension **opened);
	/* They are open now, and described in the header. */
	struct error *(*on_open)(struct extension *extension, const struct sampler_setup *setup,
				 struct rings *rings);
	void (*set_enabled)(struct extension *extension, bool enabled);
	/* Looks at a round's records from `start` on, and may append more. */
	void (*on_drain)(struct extension *extension, struct strbuf *round, size_t start);
	void (*finish)(struct extension *extension, struct strbuf *round);
	/*
	 * As the sampler's, and from the same thread. Once one returns true, no later one is asked.
	 */
	bool (*read_frames)(struct extension *extension, s32 pid,
			    const struct script_layout *layout);
	bool (*read_deep_stack)(struct extension *extension, s32 pid, s32 tid);
	void (*release)(struct extension *extension);
};

extern const struct extension_type blocked_threads_type, breakpoints_type, cpu_times_type,
	short_tasks_type, bpf_extension_type, stops_type, thread_totals_type, wait_extension_type;

/* NULL if the run has none of that type. */
static inline struct extension *extension__find_other(const struct extension *extension,
						      const struct extension_type *type)
{
	vector__for_each(other, extension->all)
		if ((*other)->type == type)
			return *other;
	return NULL;
}
