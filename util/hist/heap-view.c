#include "util/hist/heap-view.h"

#include "util/base/memory.h"
#include "util/data/heap.h"

#include <math.h>

const char *heap_view__name(enum heap_view view)
{
	static const char *const names[NR_HEAP_VIEWS] = {
		[NO_HEAP_VIEW] = "",
		[HEAP_LIVE] = "live",
		[HEAP_PEAK] = "peak",
		[HEAP_ALLOCATED] = "allocated",
		[HEAP_TEMPORARY] = "temporary",
		[HEAP_GROWTH] = "growth",
	};

	return names[view];
}

char *heap_table__name(struct heap_table table)
{
	return format_new(HEAP_EVENT "-%s%s", heap_view__name(table.view),
			  table.unit == HEAP_COUNT ? "-count" : "");
}

/* The table's position, or the count if it is not there. */
static size_t heap_tables__find(const struct heap_tables *tables, struct heap_table table)
{
	size_t position = 0;

	while (position < tables->count && (tables->data[position].view != table.view ||
					    tables->data[position].unit != table.unit))
		position++;
	return position;
}

void heap_tables__add(struct heap_tables *tables, struct heap_table table)
{
	if (heap_tables__find(tables, table) == tables->count)
		tables->data[tables->count++] = table;
}

void heap_tables__add_views(struct heap_tables *tables, enum heap_unit unit)
{
	for (enum heap_view view = HEAP_LIVE; view <= HEAP_TEMPORARY; view++)
		heap_tables__add(tables, (struct heap_table){ .view = view, .unit = unit });
}

size_t heap_tables__first(const struct heap_tables *tables, const struct heap_summary *summary)
{
	struct heap_table first = tables->chosen,
			  peak = { .view = HEAP_PEAK, .unit = tables->chosen.unit };

	if (!first.view && heap_summary__has_little_left(summary) &&
	    heap_tables__find(tables, peak) < tables->count)
		first = peak;
	first.view = first.view ?: HEAP_LIVE;
	return heap_tables__find(tables, first);
}

void heap_amount__add(struct heap_amount *sum, const struct heap_amount *more)
{
	sum->samples += more->samples;
	for (size_t unit = 0; unit < NR_HEAP_UNITS; unit++) {
		sum->of[unit] += more->of[unit];
		sum->variance[unit] += more->variance[unit];
	}
}

/* Rounding must leave neither a negative variance nor one of nothing. */
void heap_amount__subtract(struct heap_amount *sum, const struct heap_amount *part)
{
	sum->samples -= part->samples;
	for (size_t unit = 0; unit < NR_HEAP_UNITS; unit++) {
		sum->of[unit] -= part->of[unit];
		sum->variance[unit] =
			sum->samples ? MAX(sum->variance[unit] - part->variance[unit], 0) : 0;
	}
}

double heap_amount__error_percent(const struct heap_amount *amount, enum heap_unit unit)
{
	const double deviations = 1.96;

	return 100 * deviations * sqrt(amount->variance[unit]) / (double)MAX(amount->of[unit], 1);
}
