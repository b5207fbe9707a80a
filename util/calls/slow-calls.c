#include "util/calls/slow-calls.h"

#include "util/base/number.h"

#include <math.h>

enum {
	MOST_SPANS = 1 << 20
};

struct error *slowness__parse(struct slowness *slowness, const char *text)
{
	*slowness = (struct slowness){ .is_given = true };
	if (*text != 'p')
		return number__parse_time(text, &slowness->ns);

	AUTO(error) *error = number__parse_percent(text + 1, &slowness->percentile);

	if (error || slowness->percentile <= 0 || slowness->percentile >= 100)
		return error__usage("'%s' is no percentile such as p50, p99 or p99.9", text);
	return NULL;
}

static u64 length_of(const struct call_span *span)
{
	return span->end_ns - span->start_ns;
}

static int compare_lengths(const void *a, const void *b, void *unused)
{
	return COMPARE(length_of(b), length_of(a));
}

static void keep_slowest(struct slow_calls *slow, size_t count)
{
	vector__sort(&slow->spans, compare_lengths, NULL);
	slow->spans.count = MIN(slow->spans.count, count);
	if (slow->spans.count)
		slow->floor_ns = length_of(vector__last(&slow->spans));
}

void slow_calls__add(struct slow_calls *slow, const struct call_span *span)
{
	if (length_of(span) < slow->floor_ns)
		return;
	vector__push(&slow->spans, *span);
	if (slow->spans.count < MOST_SPANS)
		return;
	keep_slowest(slow, MOST_SPANS / 2);
	slow->is_partial = true;
}

void slow_calls__select(struct slow_calls *slow, const struct slowness *slowness, u64 nr_calls)
{
	/* In millionths, as 100 - 99.9 is not quite a tenth. */
	u64 share = (u64)llround((100 - slowness->percentile) * 1e4);
	u64 nr_wanted = MAX(nr_calls * share / 1000000, 1);

	if (!slowness->percentile)
		return;
	slow->is_partial &= slow->spans.count < nr_wanted;
	keep_slowest(slow, nr_wanted);
}
