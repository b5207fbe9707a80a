/*
 * An address space over time.
 *
 * The kernel reports new maps and never the end of one: a map simply covers what was there. The
 * spans say what is mapped now, and each keeps what it covered, for lookups at an earlier time.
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
	size_t nr_users; /* a forked space shares its parent's spans until either changes them */
};

struct space {
	struct span_list *spans;
	size_t nr_users;
};

/* A space with one user that is empty, or a copy of `parent`. */
struct space *space__new(const struct space *parent);
void space__release(struct space *space);

/* What the span covers is kept in `past`. Spans must be added in the order of their `since`. */
void space__add(struct space *space, struct span span, struct arena *past);

/* The span at an address, or NULL. `when` is not before the time at which `past` was emptied. */
static inline const struct span *space__find(const struct space *space, u64 address, u64 when)
{
	for (const struct span_list *spans = space ? space->spans : NULL; spans;) {
		const struct span *span = vector__find_range(spans, address);

		if (!span || span->since <= when)
			return span;
		spans = span->covered;
	}
	return NULL;
}
