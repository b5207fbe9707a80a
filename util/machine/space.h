/*
 * An address space over time.
 *
 * The kernel reports new maps and never the end of one: a map simply covers what was there. The
 * spans say what is mapped now, and each keeps what it covered, for lookups at an earlier time.
 *
 * They are kept in runs of bounded length, so that adding one moves few others. A forked space
 * shares each run with its parent until either changes it.
 */
#pragma once

#include "util/base/arena.h"
#include "util/symbol/object.h"

struct span {
	u64 start, end;
	u64 bias; /* an address minus this is the offset in the object */
	struct object *object;
	u64 since;
	const struct span_list *covered; /* only to be followed if `since` is after the horizon */
	u32 protection;
};

struct span_list {
	struct span *data;
	size_t count;
	size_t capacity;
	size_t nr_users;
};

/* The spans from `start` up to the next run's. The first run starts at 0. */
struct span_run {
	u64 start;
	struct span_list *spans;
};

/* The space as it was before a change at `until`. It bounds the walk along `covered`. */
struct checkpoint {
	u64 until;
	struct space *space;
};

struct space {
	VECTOR(struct span_run) runs;
	VECTOR(struct checkpoint) checkpoints; /* oldest first */
	size_t nr_covers;		       /* since the last checkpoint */
	size_t nr_users;
	u32 program; /* the machine's number for the exec that made it, which a fork keeps */
};

/* What lookups in the past need. None is for a time before the horizon. */
struct past {
	u64 horizon;
	struct arena arena; /* to be emptied when the horizon moves up to the latest change */
};

/* A space with one user that is empty, or a copy of `parent`. */
struct space *space__new(const struct space *parent);
void space__release(struct space *space);

/* Spans must be added in the order of their `since`. */
void space__add(struct space *space, struct span span, struct past *past);

/* Visits what is mapped now, in the order of addresses. */
#define space__for_each_span(span, space)      \
	vector__for_each(run_, &(space)->runs) \
		vector__for_each(span, run_->spans)

static inline bool space__is_empty(const struct space *space)
{
	return !space->runs.data[0].spans->count;
}

static inline size_t space__run_at(const struct space *space, u64 address)
{
	return space->runs.count == 1 ? 0 : vector__rank(&space->runs, start, address) - 1;
}

static inline const struct span *space__find_now(const struct space *space, u64 address)
{
	const struct span_list *spans = space->runs.data[space__run_at(space, address)].spans;

	return vector__find_range(spans, address);
}

/* The last span that starts at or below an address now, or NULL. */
const struct span *space__find_below(const struct space *space, u64 address);
const struct span *space__find_earlier(const struct space *space, u64 address, u64 when);

/* From the span that is at an address now, or NULL, to the one that was there at `when`. */
static inline const struct span *space__go_back(const struct space *space, const struct span *now,
						u64 address, u64 when)
{
	return !now || now->since <= when ? now : space__find_earlier(space, address, when);
}

/* The span at an address, or NULL. `when` is not before the horizon. */
static inline const struct span *space__find(const struct space *space, u64 address, u64 when)
{
	return space ? space__go_back(space, space__find_now(space, address), address, when) : NULL;
}
