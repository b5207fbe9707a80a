#include "util/event/evlist.h"

#include <sys/ioctl.h>

struct evsel *evlist__add(struct evlist *list, u32 type, u64 config, const char *name)
{
	struct evsel *evsel = NEW(struct evsel);

	*evsel = (struct evsel){ .attr = { .type = type, .config = config },
				 .name = xstrdup(name),
				 .origin = list->nr_origins++,
				 .scale = 1,
				 .trial = -1 };
	return *vector__push(list, evsel);
}

#define OWNED_TEXTS(evsel)                                                                    \
	{                                                                                     \
		&(evsel)->name, &(evsel)->shared_name, &(evsel)->alias, &(evsel)->tracepoint, \
			&(evsel)->probe_point, &(evsel)->filter, &(evsel)->unit,              \
			&(evsel)->group_name                                                  \
	}

struct evsel *evlist__add_copy(struct evlist *list, const struct evsel *evsel)
{
	struct evsel *copy = xmemdup(evsel, sizeof(*evsel), sizeof(*evsel));
	char **const texts[] = OWNED_TEXTS(copy);

	array__for_each(text, texts)
		**text = **text ? xstrdup(**text) : NULL;
	return *vector__push(list, copy);
}

void evlist__remove(struct evlist *list, size_t index)
{
	struct evsel *evsel = list->data[index], *heir = NULL;
	char **const texts[] = OWNED_TEXTS(evsel);

	vector__splice(list, index, 1, 0);
	for (size_t i = index; i < list->count && list->data[i]->leader == evsel; i++) {
		list->data[i]->leader = heir;
		heir = heir ?: list->data[i];
	}
	fd__close(&evsel->trial);
	free(evsel->standby);
	array__for_each(text, texts)
		free(**text);
	free(evsel);
}

void evlist__close(struct evlist *list)
{
	while (list->descriptors.count)
		close(list->descriptors.data[--list->descriptors.count].fd);
	while (list->pins.count)
		close(list->pins.data[--list->pins.count]);
}

void evlist__exit(struct evlist *list)
{
	evlist__close(list);
	while (list->count)
		evlist__remove(list, list->count - 1);
	vector__free(&list->descriptors);
	vector__free(&list->pins);
	vector__free(list);
	pmu_list__exit(&list->pmus);
	tracefs__exit(&list->tracefs);
}

void evsel__add_filter(struct evsel *evsel, const char *filter)
{
	AUTO_FREE char *earlier = evsel->filter;

	evsel->filter = earlier ? format_new("(%s) && (%s)", earlier, filter) : xstrdup(filter);
}

struct error *evlist__set_filter(struct evlist *list, const char *filter)
{
	bool found = false;

	for (size_t i = list->last_parsed; i < list->count; i++) {
		struct evsel *evsel = list->data[i];

		if (!evsel->tracepoint)
			continue;
		evsel__add_filter(evsel, filter);
		found = true;
	}
	return found ? NULL : error__usage("it must follow an -e that names a tracepoint");
}

bool evlist__is_in_group(const struct evlist *list, size_t index)
{
	return list->data[index]->leader || list->data[index]->reads_counters ||
	       (index + 1 < list->count && list->data[index + 1]->leader);
}

void evlist__set_enabled(const struct evlist *list, bool enabled)
{
	vector__for_each(descriptor, &list->descriptors) {
		const struct evsel *evsel = list->data[descriptor->evsel];
		bool is_in_use = !evsel->is_suspended &&
				 descriptor->is_standby == (list->uses_standby && evsel->standby);

		if (descriptor->leads)
			ioctl(descriptor->fd,
			      (enabled && is_in_use) || evsel->is_tracker ? PERF_EVENT_IOC_ENABLE
									  : PERF_EVENT_IOC_DISABLE,
			      0);
	}
}

struct error *evlist__describe(const struct evlist *list, struct header *header)
{
	struct event_table *events = &header->events;
	SCOPED(strlist) tracepoints = { 0 };
	struct event *leader = NULL;

	vector__for_each(slot, list) {
		const struct evsel *evsel = *slot;
		struct event *event;

		TRY(event_table__add(events, &evsel->attr, &event));
		event->attr.size = WRITTEN_ATTR_SIZE;
		event__rename(event, evsel->name);
		event->is_internal = evsel->is_internal;
		if (evsel->leader && leader) {
			event->leader = leader->index;
			leader->nr_members++;
			feature_set__add(&header->features, FEATURE_GROUP_DESC);
		} else {
			leader = event;
			event->group_name = evsel->group_name ? xstrdup(evsel->group_name) : NULL;
		}
		if (evsel->pmu)
			header__add_pmu(header, evsel->pmu->type, evsel->pmu->name);
		if (evsel->tracepoint && !strlist__contains(&tracepoints, evsel->tracepoint))
			strlist__add(&tracepoints, evsel->tracepoint);
	}
	vector__for_each(descriptor, &list->descriptors)
		event_table__add_id(events, events->data[descriptor->evsel], descriptor->id);
	feature_set__add(&header->features, FEATURE_EVENT_DESC);
	if (tracepoints.count) {
		tracefs__describe(&list->tracefs, &tracepoints, &header->tracing_data);
		feature_set__add(&header->features, FEATURE_TRACING_DATA);
	}
	return NULL;
}

/* Where the modifiers at the end of a name begin, or NULL if it has none and cannot take any. */
static char *modifiers_of(char *name)
{
	char *start = name + strlen(name);

	while (start > name && strchr(EVENT_MODIFIERS, start[-1]))
		start--;
	return start > name && strchr(":/", start[-1]) ? start : NULL;
}

static void add_modifier(char **name, char modifier)
{
	AUTO_FREE char *old = *name;

	*name = format_new("%s%s%c", old, modifiers_of(old) ? "" : ":", modifier);
}

static bool trim_precision(char *name, unsigned int precision)
{
	char *start = name ? modifiers_of(name) : NULL, *kept = start;

	if (!start)
		return false;
	for (const char *modifier = start; *modifier; modifier++) {
		bool is_precision = strchr("pP", *modifier);

		if (!is_precision || precision)
			*kept++ = *modifier;
		precision -= is_precision && precision;
	}
	if (!*kept)
		return false;
	kept[kept == start && start[-1] == ':' ? -1 : 0] = '\0';
	return true;
}

bool evsel__trim_precision(struct evsel *evsel)
{
	trim_precision(evsel->shared_name, evsel->attr.precise_ip);
	return trim_precision(evsel->name, evsel->attr.precise_ip);
}

bool evsel__drop_precision(struct evsel *evsel)
{
	bool had_precision = evsel->attr.precise_ip || evsel->wants_most_precise;

	evsel->attr.precise_ip = evsel->wants_most_precise = false;
	return had_precision && evsel__trim_precision(evsel);
}

void evsel__add_modifier(struct evsel *evsel, char modifier)
{
	add_modifier(&evsel->name, modifier);
	if (evsel->shared_name)
		add_modifier(&evsel->shared_name, modifier);
}

struct error *event_levels__check(const struct event_levels *levels)
{
	return levels->user_only && levels->kernel_only
		       ? error__usage("--all-user and --all-kernel leave nothing: give only one")
		       : NULL;
}

void evsel__restrict(struct evsel *evsel, const struct event_levels *levels)
{
	if (evsel->has_own_levels || evsel__is_uncore(evsel) ||
	    !(levels->user_only || levels->kernel_only))
		return;
	evsel->has_own_levels = true;
	evsel->attr.exclude_kernel = levels->user_only;
	evsel->attr.exclude_user = levels->kernel_only;
	evsel__add_modifier(evsel, levels->user_only ? 'u' : 'k');
}

bool descriptor__read(const struct descriptor *descriptor, const struct evsel *evsel,
		      struct counter_value *value)
{
	u64 words[512];
	ssize_t size = read(descriptor->fd, words, sizeof(words));
	struct cursor cursor = cursor__over(words, size > 0 ? (size_t)size : 0);
	AUTO_VECTOR counter_values values = { 0 };

	counter_values__decode(&cursor, evsel->attr.read_format, &values);
	vector__for_each(found, &values) {
		if (values.count == 1 || found->id == descriptor->id) {
			*value = *found;
			return true;
		}
	}
	return false;
}
