#include "util/hist/tables.h"

#include "util/base/interner.h"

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

void table_plan__init(struct table_plan *plan, const struct event_table *events, bool merge)
{
	SCOPED(interner) merged_names = { 0 };
	AUTO_VECTOR u32_vector merged_tables = { 0 };

	*plan = (struct table_plan){ 0 };
	vector__for_each(event, events) {
		AUTO_FREE char *shared = merge ? name_on_any_core(*event) : NULL;
		u32 table = (u32)plan->tables.count;

		if (shared) {
			u32 id = interner__add_str(&merged_names, shared);

			if (id == merged_tables.count)
				vector__push(&merged_tables, table);
			table = merged_tables.data[id];
		}
		if (table == plan->tables.count)
			vector__push(&plan->tables, { xstrdup(shared ?: (*event)->name), *event });
		vector__push(&plan->table_of_event, table);
	}
}

void table_plan__exit(struct table_plan *plan)
{
	vector__for_each(table, &plan->tables)
		free(table->name);
	vector__free(&plan->tables);
	vector__free(&plan->table_of_event);
}
