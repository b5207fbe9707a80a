/* Turns addresses in an object into functions, inlined calls and lines. */
#pragma once

#include "util/base/pool.h"
#include "util/base/progress.h"
#include "util/symbol/object.h"
#include "util/symbol/place.h"

/* Fills in places whose offsets are given, and sorts them by address. Takes the object's lock. */
void object__resolve(struct object *object, place_vector *places, enum place_detail details);

/* The name to show for one of an object's symbols. */
const char *object__name_of(const struct object *object, const char *symbol,
			    enum symbol_language language, struct arena *arena);

struct resolve_job {
	u64 urgency; /* lowest first, which are the long jobs */
	struct object *object;
	place_vector places;
};

/* Places in many objects, to be resolved on all cores. Only `details` needs setting. */
struct resolve_jobs {
	enum place_detail details;
	MAP(u32, struct resolve_job) by_object;
	struct pool *pool;
	struct progress progress;
};

void resolve_jobs__add(struct resolve_jobs *jobs, struct object *object, struct place place);
/* Nothing may be added afterwards. */
void resolve_jobs__run(struct resolve_jobs *jobs, struct pool *pool, bool show_progress);
void resolve_jobs__exit(struct resolve_jobs *jobs);
