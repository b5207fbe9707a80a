#include "util/machine/space.h"

struct space *space__new(const struct space *parent)
{
	struct space *space = NEW(struct space);

	space->spans = parent ? parent->spans : NEW(struct span_list);
	space->spans->nr_users++;
	space->nr_users = 1;
	return space;
}

void space__release(struct space *space)
{
	if (!space || --space->nr_users)
		return;
	if (!--space->spans->nr_users) {
		vector__free(space->spans);
		free(space->spans);
	}
	free(space);
}

static struct span_list *own_spans(struct space *space)
{
	struct span_list *shared = space->spans;

	if (shared->nr_users > 1) {
		shared->nr_users--;
		space->spans = NEW(struct span_list);
		space->spans->nr_users = 1;
		vector__append(space->spans, shared->data, shared->count);
	}
	return space->spans;
}

void space__add(struct space *space, struct span span, struct arena *past)
{
	if (span.start >= span.end)
		return;

	struct span_list *spans = own_spans(space);
	size_t first = vector__rank(spans, end, span.start);
	size_t count = vector__rank(spans, start, span.end - 1) - first;
	struct span pieces[3];
	size_t nr_pieces = 0;

	if (!count) {
		*vector__splice(spans, first, 0, 1) = span;
		return;
	}

	struct span left = spans->data[first], right = spans->data[first + count - 1];
	struct span_list covered = { arena__copy(past, spans->data + first, count * sizeof(span)),
				     count };

	span.covered = arena__copy(past, &covered, sizeof(covered));
	left.end = span.start;
	right.start = span.end;
	if (left.start < left.end)
		pieces[nr_pieces++] = left;
	pieces[nr_pieces++] = span;
	if (right.start < right.end)
		pieces[nr_pieces++] = right;
	memcpy(vector__splice(spans, first, count, nr_pieces), pieces, nr_pieces * sizeof(span));
}
