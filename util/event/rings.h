/*
 * The buffers through which the kernel hands over records.
 *
 * A ring takes one writer at a time, which the kernel ensures only for writers on one CPU. Nothing
 * in a ring is trusted: damage is skipped, and reported as a loss.
 */
#pragma once

#include "util/data/records.h"
#include "util/event/evlist.h"

struct ring {
	int fd; /* borrowed */
	int cpu;
	size_t size; /* of its data: a power of two */
	u64 last_head;
	struct perf_event_mmap_page *control; /* the data follows it, one page on */
};

/*
 * Of the samples that are taken at a frequency, one in 2^`level` is kept, at random, and stands for
 * the others. So a profile's shares stay right.
 */
struct shedding {
	u32 level;
	u64 nr_shed;
	unsigned short random_state[3];
};

/* All zeroes is none. */
struct rings {
	struct ring *data;
	size_t count;
	size_t capacity;
	int_vector owners; /* descriptors that exist only for their rings */
	u64 nr_lost;	   /* by the kernel's LOST records so far */
	bool was_full; /* at the last drain: one had little room, and may have turned records away
			*/
	/* Samples in this span of time are dropped, as only some of the events were running. */
	u64 paused_from_ns, paused_until_ns;
	/*
	 * Its samples belong to the sample that follows them in their ring, and are given its time.
	 */
	const struct event *leading_event;
	struct shedding shedding;
	bool holds_tasks_and_maps; /* and no samples. An overflow is marked: see MISC_LOST_MAPS */
	struct strbuf unwrapped;
};

/* The largest rings for samples that prof takes unasked, however much it may lock. */
size_t rings__largest_useful_size(void);
/* The same within what this user may lock, with room left for the rings of tasks and maps. */
size_t rings__largest_default_size(void);
/* The bytes of RLIMIT_MEMLOCK that are enough for rings of this size. */
u64 rings__memory_to_lock(size_t size);

/* Gives a descriptor a ring of its own. Returns 0 or why it cannot. */
int rings__add(struct rings *rings, int fd, int cpu, size_t size);
/* Adds one ring for each CPU. With `may_shrink`, smaller ones do if memory is short. */
MUST_CHECK struct error *rings__add_per_cpu(struct rings *rings,
					    const struct perf_event_attr *model, size_t size,
					    bool may_shrink);
/*
 * Adds one ring for each CPU for the records of tasks and maps, so that a flood of samples cannot
 * crowd those out. It adds none if no memory is left.
 */
void rings__add_for_tracking(struct rings *rings, const struct perf_event_attr *model,
			     const struct rings *of_samples);
/* Sends the records of each descriptor to the ring of its CPU: the tracker's to `tracking`. */
MUST_CHECK struct error *rings__attach(const struct rings *rings, const struct rings *tracking,
				       const struct evlist *list);
/* Moves all that is in the rings to `out`, without the unused parts of stack copies. */
void rings__drain(struct rings *rings, const struct event_table *events, struct strbuf *out);
/* The kernel reports a loss with the next record that fits, so the last one must be asked for. */
void rings__report_last_loss(u64 nr_reported, const struct evlist *list,
			     const struct event_table *events, struct strbuf *out);
void rings__exit(struct rings *rings);
