#include "util/machine/space.h"

enum {
	LONGEST_RUN = 512,
	/* A checkpoint can force a copy of every run, so large spaces take them less often. */
	COVERS_PER_CHECKPOINT_AND_RUN = 64,
};

static struct span_list *span_list__new(const struct span *spans, size_t count)
{
	struct span_list *list = NEW(struct span_list);

	list->nr_users = 1;
	vector__append(list, spans, count);
	return list;
}

static void span_list__release(struct span_list *list)
{
	if (--list->nr_users)
		return;
	vector__free(list);
	free(list);
}

struct space *space__new(const struct space *parent)
{
	struct space *space = NEW(struct space);

	space->nr_users = 1;
	if (!parent) {
		vector__push(&space->runs, { .start = 0, .spans = span_list__new(NULL, 0) });
		return space;
	}
	space->program = parent->program;
	vector__append(&space->runs, parent->runs.data, parent->runs.count);
	vector__for_each(run, &space->runs)
		run->spans->nr_users++;
	return space;
}

static void drop_checkpoints(struct space *space, size_t count)
{
	for (size_t i = 0; i < count; i++)
		space__release(space->checkpoints.data[i].space);
	if (count)
		vector__splice(&space->checkpoints, 0, count, 0);
}

void space__release(struct space *space)
{
	if (!space || --space->nr_users)
		return;
	drop_checkpoints(space, space->checkpoints.count);
	vector__for_each(run, &space->runs)
		span_list__release(run->spans);
	vector__free(&space->checkpoints);
	vector__free(&space->runs);
	free(space);
}

/* Merges the runs from `first` to `last` into one that is not shared. */
static struct span_list *join_runs(struct space *space, size_t first, size_t last)
{
	struct span_run *runs = space->runs.data;
	struct span_list *joined = runs[first].spans;

	if (joined->nr_users > 1) {
		joined->nr_users--;
		joined = runs[first].spans = span_list__new(joined->data, joined->count);
	}
	for (size_t i = first + 1; i <= last; i++) {
		vector__append(joined, runs[i].spans->data, runs[i].spans->count);
		span_list__release(runs[i].spans);
	}
	if (last > first)
		vector__splice(&space->runs, first + 1, last - first, 0);
	return joined;
}

static void split_run(struct space *space, size_t index)
{
	struct span_list *spans = space->runs.data[index].spans;

	while (spans->count > LONGEST_RUN) {
		spans->count -= LONGEST_RUN / 2;

		const struct span *rest = spans->data + spans->count;

		*vector__splice(&space->runs, index + 1, 0, 1) =
			(struct span_run){ .start = rest->start,
					   .spans = span_list__new(rest, LONGEST_RUN / 2) };
	}
}

/* Returns whether the span covers any others. */
static bool lay_over(struct span_list *spans, struct span span, struct arena *arena)
{
	size_t first = vector__rank(spans, end, span.start);
	size_t count = vector__rank(spans, start, span.end - 1) - first;
	struct span pieces[3];
	size_t nr_pieces = 0;

	if (!count) {
		*vector__splice(spans, first, 0, 1) = span;
		return false;
	}

	struct span left = spans->data[first], right = spans->data[first + count - 1];
	struct span_list covered = { .data = arena__copy(arena, spans->data + first,
							 count * sizeof(span)),
				     .count = count };

	span.covered = arena__copy(arena, &covered, sizeof(covered));
	left.end = span.start;
	right.start = span.end;
	if (left.start < left.end)
		pieces[nr_pieces++] = left;
	pieces[nr_pieces++] = span;
	if (right.start < right.end)
		pieces[nr_pieces++] = right;
	memcpy(vector__splice(spans, first, count, nr_pieces), pieces, nr_pieces * sizeof(span));
	return true;
}

void space__add(struct space *space, struct span span, struct past *past)
{
	if (span.start >= span.end)
		return;
	drop_checkpoints(space, vector__rank(&space->checkpoints, until, past->horizon));
	if (space->nr_covers >= COVERS_PER_CHECKPOINT_AND_RUN * space->runs.count) {
		vector__push(&space->checkpoints,
			     { .until = span.since, .space = space__new(space) });
		space->nr_covers = 0;
	}

	size_t first = space__run_at(space, span.start);
	struct span_list *spans = join_runs(space, first, space__run_at(space, span.end - 1));

	space->nr_covers += lay_over(spans, span, &past->arena);
	split_run(space, first);
}

const struct span *space__find_below(const struct space *space, u64 address)
{
	for (size_t run = space__run_at(space, address) + 1; run--;) {
		const struct span_list *spans = space->runs.data[run].spans;
		size_t rank = vector__rank(spans, start, address);

		if (rank)
			return &spans->data[rank - 1];
	}
	return NULL;
}

const struct span *space__find_earlier(const struct space *space, u64 address, u64 when)
{
	size_t next = vector__rank(&space->checkpoints, until, when);
	const struct span *span = space__find_now(
		next < space->checkpoints.count ? space->checkpoints.data[next].space : space,
		address);

	while (span && span->since > when) {
		const struct span_list *covered = span->covered;

		span = covered ? vector__find_range(covered, address) : NULL;
	}
	return span;
}
