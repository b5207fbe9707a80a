#include "util/hist/tables.h"

#include "util/data/heap.h"
#include "util/data/wait.h"

/* For "cpu_core/cycles/u": "cycles:u". NULL if the event is not that of one type of core. */
static char *name_on_any_core(const struct event *event)
{
	const char *first = strchr(event->name, '/'), *last = strrchr(event->name, '/');
	bool is_generic =
		event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;

	if (!is_generic || !(event->attr.config >> PERF_PMU_TYPE_SHIFT) || first == last)
		return NULL;
	return format_new("%.*s%s%s", (int)(last - first - 1), first + 1,
			  last[1] && last[1] != ':' ? ":" : "", last + 1);
}

static const struct event *first_clock(const struct event_table *events)
{
	vector__for_each(event, events)
		if (attr__is_clock(&(*event)->attr))
			return *event;
	return NULL;
}

struct error *time_view__check(enum time_view view, const struct event_table *events)
{
	if (time_view__needs_waits(view) && !event_table__has_waits(events))
		return error__remedy(error__new("the recording has no time off the CPU"),
				     "Record with --off-cpu.");
	if (view == WAKERS)
		return event_table__check_wakers(events);
	if (view == WALL_CLOCK && !first_clock(events))
		return error__remedy(
			error__new(
				"only time can be added to time, and no clock event was sampled"),
			"Record with -e cpu-clock.");
	return NULL;
}

static bool is_in_view(const struct event *event, enum time_view view, const struct event *clock)
{
	if (event__is_heap(event))
		return false;
	if (view == WAKERS || event__has_wakeups(event))
		return view == WAKERS && event__has_wakeups(event);
	return event__is_off_cpu(event) ? view != ON_CPU
	       : view == WALL_CLOCK	? event == clock
					: view != OFF_CPU;
}

void table_plan__init(struct table_plan *plan, const struct event_table *events,
		      enum time_view view, bool merge)
{
	const struct event *clock = first_clock(events);
	SCOPED(interner) merged_names = { 0 };
	AUTO_VECTOR u32_vector merged_tables = { 0 };

	*plan = (struct table_plan){ .idle_table = NO_ID, .first_heap_table = NO_ID };
	vector__for_each(event, events) {
		AUTO_FREE char *shared =
			view >= OFF_CPU ? xstrdup(view == OFF_CPU ? "off-cpu" : "wall-clock")
			: merge		? name_on_any_core(*event)
					: NULL;
		u32 table = (u32)plan->tables.count;

		if (!is_in_view(*event, view, clock) || (*event)->is_internal) {
			table = NO_ID;
		} else if (shared) {
			u32 id = interner__add_str(&merged_names, shared);

			if (id == merged_tables.count)
				vector__push(&merged_tables, table);
			table = merged_tables.data[id];
		}
		if (table == plan->tables.count)
			vector__push(&plan->tables, { .name = xstrdup(shared ?: (*event)->name),
						      .event = *event });
		vector__push(&plan->table_of_event, table);
	}
}

void table_plan__set_idle_apart(struct table_plan *plan, const struct event_table *events,
				enum time_view view)
{
	if (view != EACH_EVENT && view != OFF_CPU)
		return;
	vector__for_each(event, events) {
		if (event__is_blocked(*event)) {
			plan->idle_table = (u32)plan->tables.count;
			vector__push(&plan->tables, { .name = xstrdup(OFF_CPU_PREFIX IDLE_STATE),
						      .event = *event });
			return;
		}
	}
}

void table_plan__add_heap(struct table_plan *plan, const struct event *event,
			  const struct heap_tables *tables)
{
	if (tables->chosen.view) {
		vector__for_each(table, &plan->tables)
			free(table->name);
		vector__for_each(table, &plan->table_of_event)
			*table = NO_ID;
		plan->tables.count = 0;
		plan->idle_table = NO_ID;
	}
	plan->first_heap_table = (u32)plan->tables.count;
	for (size_t i = 0; i < tables->count; i++)
		vector__push(&plan->tables, { .name = heap_table__name(tables->data[i]),
					      .event = event,
					      .heap = tables->data[i] });
}

void table_plan__fit(struct table_plan *plan, const struct profile *profile)
{
	enum {
		FEWEST_MISSING_SAMPLES = 5
	};
	struct event_sums {
		struct weight all, of_kind[NR_TIME_KINDS];
	};
	AUTO_VECTOR VECTOR(struct event_sums) sums = { 0 };

	vector__resize(&sums, plan->table_of_event.count);
	vector__for_each(tally, &profile->tallies) {
		weight__add(&sums.data[tally->key.event].all, tally->value);
		weight__add(&sums.data[tally->key.event].of_kind[tally_key__time_kind(&tally->key)],
			    tally->value);
	}
	plan->shown_time.count = 0;
	vector__for_each(sum, &sums) {
		u32 *shown = vector__push(&plan->shown_time, BIT(TIME_SAMPLED));

		for (size_t kind = 0; kind < NR_TIME_KINDS; kind++)
			if (sum->of_kind[kind].samples >= FEWEST_MISSING_SAMPLES &&
			    percent(sum->of_kind[kind].period, sum->all.period) >=
				    NOTABLE_UNSAMPLED_PERCENT)
				*shown |= (u32)BIT(kind);
	}
}

void table_plan__exit(struct table_plan *plan)
{
	vector__free(&plan->shown_time);
	vector__for_each(table, &plan->tables)
		free(table->name);
	vector__free(&plan->tables);
	vector__free(&plan->table_of_event);
}
