#include "util/probe/placing.h"

#include "util/probe/function.h"
#include "util/probe/resolve.h"
#include "util/probe/variable.h"

#include <linux/hw_breakpoint.h>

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

/* They are shown as its fields. */
static void drop_arguments_from_name(struct evsel *evsel, const struct probe_point *point)
{
	AUTO_FREE char *first =
		point->arguments.count ? format_new(" %s", point->arguments.data[0]) : NULL;
	char *at = first ? strstr(evsel->name, first) : NULL;

	if (at)
		*at = '\0';
}

static struct error *install(struct evlist *list, struct evsel *evsel,
			     const struct probe_event *event)
{
	u64 id;

	free(TAKE(evsel->tracepoint));
	TRY(probe_definition__install_temporary(&event->definition, &list->tracefs,
						&evsel->tracepoint, &id));
	evsel->attr.config = id;
	if (event->filter)
		evsel__add_filter(evsel, event->filter);
	return NULL;
}

static struct error *place_probe(struct evlist *list, size_t index, const char *text,
				 struct probe_scope *scope)
{
	SCOPED(probe_point) point = { 0 };
	SCOPED(probe_events) events = { .take_filters = true };

	TRY(probe_point__parse_event(&point, text));
	TRY(probes__check_kernel(&list->tracefs, point.kind == POINT_KERNEL_FUNCTION));
	TRY(probe_events__resolve(&events, &point, scope));
	drop_arguments_from_name(list->data[index], &point);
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

static struct error *place_on_code(struct evlist *list, size_t index, const probe_files *files,
				   const char *name, bool names_file)
{
	SCOPED(probed_functions) functions = { 0 };

	TRY(probed_functions__find_in(&functions, files, name, names_file));
	for (size_t i = 1; i < functions.count; i++)
		duplicate(list, index);
	vector__for_each(function, &functions) {
		struct evsel *evsel = list->data[index++];

		evsel->attr.bp_type = HW_BREAKPOINT_X;
		evsel->attr.bp_len = sizeof(long);
		evsel->place = file_place__of(function->file->fd, function->entry.offset);
		if (functions.count > 1) {
			AUTO_FREE char *symbol = text__printable(function->symbol);

			free(evsel->name);
			evsel->name = format_new("mem:%s:x", symbol);
		}
	}
	return NULL;
}

/* A variable may lie in no map of its file, so it is known by its distance from the code. */
static struct error *place_on_data(struct evsel *evsel, const struct probed_variable *variable)
{
	struct perf_event_attr *attr = &evsel->attr;

	attr->bp_type = attr->bp_type ?: HW_BREAKPOINT_RW;
	if (!attr->bp_len)
		for (attr->bp_len = HW_BREAKPOINT_LEN_8;
		     attr->bp_len > MAX(variable->size, 1) || variable->address % attr->bp_len;)
			attr->bp_len /= 2;
	vector__for_each(segment, &binary__code(variable->file->binary)->segments) {
		if (segment->executable) {
			evsel->place = file_place__of(variable->file->fd, segment->start);
			evsel->place.distance = variable->address - segment->address;
			return NULL;
		}
	}
	return error__new("its file has no code");
}

/* Without an access, the name may be a variable's or a function's. */
static struct error *place_breakpoint(struct evlist *list, size_t index, const char *text,
				      struct probe_scope *scope)
{
	struct evsel *evsel = list->data[index];
	AUTO_VECTOR probe_files files = { 0 };
	struct probed_variable variable;
	const char *name;

	TRY(probe_scope__files_of_name(scope, text, &files, &name));
	evsel->attr.bp_addr = attr__of_code_breakpoint().bp_addr;
	if (evsel->attr.bp_type != HW_BREAKPOINT_X) {
		AUTO(error) *no_variable = probed_variable__find(&variable, &files, name);

		if (!no_variable)
			return place_on_data(evsel, &variable);
		if (evsel->attr.bp_type)
			return TAKE(no_variable);
	}
	return place_on_code(list, index, &files, name, name != text);
}

static struct error *place(struct evlist *list, size_t index, const struct target *target,
			   struct probe_scope *scope)
{
	AUTO_FREE char *text = TAKE(list->data[index]->probe_point);

	if (list->data[index]->is_probe)
		return place_probe(list, index, text, scope);
	if (target->is_cpu_wide)
		return error__remedy(error__usage("a name has an address only within one process"),
				     "Give a command or -p, or use uprobe:FILE:FUNCTION.");
	return place_breakpoint(list, index, text, scope);
}

struct error *evlist__place_probes(struct evlist *list, const struct target *target)
{
	AUTO(probe_scope) *scope = NULL;

	for (size_t i = 0; i < list->count; i++) {
		if (!list->data[i]->probe_point)
			continue;

		AUTO_FREE char *shown = text__printable(list->data[i]->name);

		scope = scope ?: probe_scope__of_target(target);
		TRY(error__prefix(place(list, i, target, scope), "%s", shown));
	}
	return NULL;
}
