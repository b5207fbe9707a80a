#include "util/probe/placing.h"

#include "util/probe/resolve.h"

/* Puts a copy behind the evsel at `index`, in its group if it has one. */
static void duplicate(struct evlist *list, size_t index)
{
	struct evsel *original = list->data[index];
	bool leads = index + 1 < list->count && list->data[index + 1]->leader == original;
	struct evsel *copy = evlist__add_copy(list, original);

	list->count--;
	*vector__splice(list, index + 1, 0, 1) = copy;
	copy->origin = list->nr_origins++;
	if (leads)
		copy->leader = original;
}

static char *name_of_match(const struct probe_point *point, const struct probe_event *event)
{
	if (event->provider)
		return format_new("usdt:%s:%s", event->provider, event->name);
	return format_new("%cprobe:%s%s", point->kind == POINT_KERNEL_FUNCTION ? 'k' : 'u',
			  event->name, point->is_return ? "%return" : "");
}

static struct error *install(struct evlist *list, struct evsel *evsel,
			     const struct probe_event *event)
{
	u64 id;

	free(TAKE(evsel->tracepoint));
	free(TAKE(evsel->probe_point));
	TRY(probe_definition__install_temporary(&event->definition, &list->tracefs,
						&evsel->tracepoint, &id));
	evsel->attr.config = id;
	if (event->filter)
		evsel__add_filter(evsel, event->filter);
	return NULL;
}

static struct error *place(struct evlist *list, size_t index, const char *text,
			   struct probe_scope *scope)
{
	SCOPED(probe_point) point = { 0 };
	SCOPED(probe_events) events = { .take_filters = true };

	TRY(probe_point__parse_event(&point, text));
	TRY(probes__check_kernel(&list->tracefs, point.kind == POINT_KERNEL_FUNCTION));
	TRY(probe_events__resolve(&events, &point, scope));
	for (size_t i = 1; i < events.count; i++)
		duplicate(list, index);
	vector__for_each(event, &events) {
		struct evsel *evsel = list->data[index++];

		if (events.are_by_wildcard) {
			free(evsel->name);
			evsel->name = name_of_match(&point, event);
		}
		TRY(install(list, evsel, event));
	}
	return NULL;
}

struct error *evlist__place_probes(struct evlist *list, const struct target *target)
{
	AUTO(probe_scope) *scope = NULL;

	for (size_t i = 0; i < list->count; i++) {
		if (!list->data[i]->probe_point)
			continue;

		AUTO_FREE char *text = xstrdup(list->data[i]->probe_point),
			       *shown = text__printable(text);

		scope = scope ?: probe_scope__of_target(target);
		TRY(error__prefix(place(list, i, text, scope), "%s", shown));
	}
	return NULL;
}
