/* Locks as text and as JSON, and what to say of how far they can be trusted. */
#pragma once

#include "util/pipeline/locks.h"
#include "util/ui/layout.h"

struct lock_view {
	const struct locks *locks;
	const struct layout *layout;
	const struct analysis *analysis; /* sorted */
	size_t most_rows;		 /* 0 for the default */
};

/* The layout of a ranking by `options->sort`, which is one of its measures. */
MUST_CHECK struct error *lock_view__lay_out(struct layout *layout, struct view_options *options,
					    const struct filter *filter,
					    const struct header *header);
/* The ranking, then each lock's waiters and holders. */
void lock_view__print(const struct lock_view *view, FILE *out);
/* A line for each lock. */
void lock_view__print_json(const struct lock_view *view, FILE *out);
void locks__print_notices(const struct locks *locks);
