/*
 * What lay at an address when a sample was taken, in memory that is read only later, and that its
 * process may free and reuse meanwhile.
 *
 * The process has a count that moves before it frees anything that has run. While that count
 * stands, what is there now was there at the sample. Across a change, an item is known only between
 * two reads that both saw it. Where there is no count, as once the process has ended, an item is
 * believed for SIGHTING_GRACE_NS beyond what is known, unless another was seen in its place.
 *
 * All times are by the clock of the samples.
 */
#pragma once

#include "util/base/vector.h"

#define SIGHTING_GRACE_NS (100 * NSEC_PER_MSEC)

struct sighting {
	u64 start, end;
	u64 identity; /* never 0 */
	void *item;
	size_t size; /* roughly, of the memory that it holds */

	u64 from_ns, until_ns; /* it is believed in between. The second is set once it is gone */
	u64 read_ns, alive_ns; /* when it was last read, and last known to be there */
	u64 used_ns;	       /* the latest sample that had it */
	u64 count;	       /* at the last read */
};

typedef VECTOR(struct sighting) sighting_vector;

struct sighting_source {
	u64 (*now_ns)(void *context);
	/* It is 0 until something is freed. False if it cannot be had. */
	bool (*read_count)(void *context, u64 *count);
	/*
	 * Sets the range and identity of what holds an address now, and its item and size unless
	 * the identity is `known`. False if there is nothing, or the process has ended.
	 */
	bool (*read)(void *context, u64 address, u64 known, struct sighting *found);
	void (*release)(void *item);
	/* The least time in which an identity can give way to another and come back, or 0. */
	u64 fastest_return_ns;
};

/* Set the first two members, and zeroes. */
struct sightings {
	const struct sighting_source *source;
	void *context;

	sighting_vector present; /* by address */
	sighting_vector past;
	size_t size, kept_size; /* of all items: now, and when unused ones were last dropped */

	bool has_count, is_count_current;
	u64 count, count_from_ns, count_until_ns; /* it stood between the two */
};

/* For a process that is already running, before its first sample is taken. */
void sightings__start(struct sightings *sightings);
/* The item that was running at `address` at `when`, or NULL. It outlasts calls for that time. */
void *sightings__find(struct sightings *sightings, u64 address, u64 when);
/* The item that lies there now, which may never run again. It lasts until the next call. */
void *sightings__read(struct sightings *sightings, u64 address);
void sightings__exit(struct sightings *sightings);
