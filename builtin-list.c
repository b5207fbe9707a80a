#include "builtin.h"

#include "util/base/file.h"
#include "util/base/json.h"
#include "util/event/catalog.h"
#include "util/event/parse.h"
#include "util/event/trial.h"
#include "util/probe/scope.h"
#include "util/probe/usdt.h"
#include "util/stat/metric-events.h"

#include <fnmatch.h>

static const struct {
	const char *word, *long_word, *label;
} kinds[] = {
	[KIND_HARDWARE] = { "hw", "hardware", "Hardware event" },
	[KIND_SOFTWARE] = { "sw", "software", "Software event" },
	[KIND_CACHE] = { "cache", "hwcache", "Hardware cache event" },
	[KIND_PMU] = { "pmu", "pmu", "Kernel PMU event" },
	[KIND_VENDOR] = { "vendor", "pfm", "Vendor event" },
	[KIND_TRACEPOINT] = { "tracepoint", "tracepoints", "Tracepoint event" },
	[KIND_USDT] = { "sdt", "usdt", "SDT event" },
};

struct list {
	bool names_only, no_descriptions, json;
	u64 pid;
	char **patterns;
	struct evlist trial;
	bool has_core_pmu;
	size_t nr_shown, nr_unavailable;
	struct strbuf text;
	struct json array; /* writes to `text` */
	struct pager pager;
};

#define SETTINGS struct list

static const struct option_spec options[] = {
	SWITCH(0, "raw-dump", names_only, "print the names alone"),
	SWITCH(0, "no-desc", no_descriptions, "leave out the descriptions of vendor events"),
	SWITCH('j', "json", json, "print a JSON array"),
	VALUE('p', "pid", "PID", pid, "list the USDT probes of this process"),
	IMPLIED('d', NULL),
	IMPLIED('v', "long-desc"),
	LACKED('o', "output", "Redirect the output."),
	LACKED(0, "unit cputype", "Give the PMU's name as a pattern."),
	LACKED(0, "details debug", "`prof record -v -e EVENT true` shows an event's encoding."),
	LACKED(0, "deprecated", "prof lists whatever opens."),
	{ 0 },
};

static void list__exit(struct list *list)
{
	pager__exit(&list->pager);
	evlist__exit(&list->trial);
	strbuf__exit(&list->text);
}

static bool matches(const char *pattern, const char *name)
{
	return name && (strpbrk(pattern, "*?[") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
						: strcasestr(name, pattern) != NULL);
}

static bool is_word_of(enum event_kind kind, const char *text)
{
	return text__equal(text, kinds[kind].word) || text__equal(text, kinds[kind].long_word);
}

static bool is_wanted(const struct list *list, const struct catalog_entry *entry)
{
	for (char **pattern = list->patterns; *pattern; pattern++) {
		size_t kind = 0;

		while (kind < COUNT_OF(kinds) && !is_word_of(kind, *pattern))
			kind++;
		if (kind < COUNT_OF(kinds)
			    ? kind == entry->kind
			    : matches(*pattern, entry->name) || matches(*pattern, entry->alias))
			return true;
	}
	return !*list->patterns;
}

static bool can_open(struct list *list, const char *name)
{
	AUTO(error) *error = evlist__parse(&list->trial, name);
	int errnum = ENOENT;

	/* The last is the event itself, even if it was given a leader. */
	for (size_t i = 0; !error && i < list->trial.count; i++)
		errnum = evsel__try_out(list->trial.data[i], false);
	while (list->trial.count)
		evlist__remove(&list->trial, 0);
	return !errnum;
}

/* Tracepoints are not tried: the kernel takes tens of milliseconds to close each. */
static bool is_available(struct list *list, const struct catalog_entry *entry)
{
	return entry->kind == KIND_VENDOR
		       ? list->has_core_pmu
		       : entry->kind == KIND_TRACEPOINT || can_open(list, entry->name);
}

static void print_entry(const struct list *list, const struct catalog_entry *entry)
{
	AUTO_FREE char *names =
		entry->alias ? format_new("%s OR %s", entry->name, entry->alias) : NULL;

	printf("  %-50s [%s]\n", names ?: entry->name, kinds[entry->kind].label);
	if (entry->description && !list->no_descriptions)
		printf("       [%s]\n", entry->description);
}

static void add_json_entry(struct json *json, const struct catalog_entry *entry)
{
	json__begin_object(json, NULL);
	json__text(json, "EventName", entry->name);
	if (entry->alias)
		json__text(json, "EventAlias", entry->alias);
	json__text(json, "EventType", kinds[entry->kind].label);
	if (entry->description)
		json__text(json, "BriefDescription", entry->description);
	json__end_object(json);
}

static void emit(struct list *list, const struct catalog_entry *entry)
{
	list->nr_shown++;
	if (list->json)
		add_json_entry(&list->array, entry);
	else if (list->names_only)
		puts(entry->name);
	else
		print_entry(list, entry);
}

static void show(void *context, const struct catalog_entry *entry)
{
	struct list *list = context;

	if (!is_wanted(list, entry))
		return;
	if (!is_available(list, entry)) {
		list->nr_unavailable++;
		return;
	}
	emit(list, entry);
}

static bool can_derive(struct list *list, const struct metric_rule *rule)
{
	return rule->event && metric_rule__has_events(rule, &list->trial.pmus) &&
	       can_open(list, rule->event);
}

static void show_metric(struct list *list, const struct metric_rule *rule)
{
	AUTO_FREE char *group = format_new("TopdownL%u", rule->topdown_level);

	if (list->json) {
		json__begin_object(&list->array, NULL);
		json__text(&list->array, "MetricName", rule->name);
		json__text(&list->array, "MetricGroup", rule->topdown_level ? group : "");
		json__text(&list->array, "MetricExpr", rule->formula);
		json__end_object(&list->array);
	} else if (list->names_only) {
		puts(rule->name);
	} else {
		printf("  %-50s [%s]\n", rule->name, rule->topdown_level ? group : "Metric");
		if (!list->no_descriptions)
			printf("       [%s]\n", rule->formula);
	}
	list->nr_shown++;
}

/* Only when they are asked for, as they are no events. */
static void show_metrics(struct list *list)
{
	SCOPED(strlist) shown = { 0 };
	bool are_wanted = false;

	for (char **pattern = list->patterns; *pattern; pattern++)
		are_wanted |=
			text__equal(*pattern, "metric") || text__equal(*pattern, "metricgroup");
	for (const struct metric_rule *rule = metric_rules; are_wanted && rule->name; rule++) {
		if (!strlist__contains(&shown, rule->name) && can_derive(list, rule)) {
			strlist__add(&shown, rule->name);
			show_metric(list, rule);
		}
	}
}

static struct error *explain_emptiness(struct list *list, bool has_tracepoints)
{
	if (!list->has_core_pmu)
		catalog__walk_vendor(show, list);
	return error__remedy(
		error__new("no event that you can open here matches%s",
			   list->nr_unavailable ? ", though some that this machine lacks do" : ""),
		"%s",
		has_tracepoints ? "`prof list` shows them all."
				: "Tracepoints are listed only for root.");
}

static struct error *show_events(struct list *list)
{
	SCOPED(pmu_list) pmus = { 0 };
	AUTO(error) *no_tracepoints = tracefs__open(&list->trial.tracefs);

	list->has_core_pmu = can_open(list, "cycles");
	catalog__walk(&pmus, show, list);
	if (list->has_core_pmu)
		catalog__walk_vendor(show, list);
	if (!no_tracepoints)
		catalog__walk_tracepoints(&list->trial.tracefs, show, list);
	show_metrics(list);
	return list->nr_shown ? NULL : explain_emptiness(list, !no_tracepoints);
}

/* Whether the first operand, which may be NULL, asks for USDT probes. */
static bool names_program(const char *operand)
{
	AUTO_FD fd = operand && strchr(operand, '/') ? file__open_regular(operand) : -1;

	return fd >= 0 || (operand && is_word_of(KIND_USDT, operand));
}

static void show_notes(struct list *list, const struct probe_file *file)
{
	AUTO_VECTOR usdt_notes notes = { 0 };
	SCOPED(strlist) shown = { 0 };
	AUTO_FREE char *path = text__printable(file->path);

	usdt_notes__read(&notes, binary__code(file->binary));
	vector__for_each(note, &notes) {
		struct usdt_argument arguments[MOST_USDT_ARGUMENTS];
		size_t count = usdt_note__translate(note, arguments);
		AUTO_FREE char *raw = format_new("usdt:%s:%s", note->provider, note->name),
			       *name = text__printable(raw);
		AUTO_FREE char *description =
			format_new("%zu argument%s, in %s", count, text__plural(count), path);

		if (strlist__contains(&shown, name))
			continue;
		strlist__add(&shown, name);
		emit(list, &(struct catalog_entry){
				   .kind = KIND_USDT, .name = name, .description = description });
	}
}

static struct error *show_usdt(struct list *list)
{
	int pid = (int)list->pid;
	AUTO(probe_scope) *scope =
		probe_scope__new(NULL, &(int_vector){ .data = &pid, .count = !!pid });
	AUTO_VECTOR probe_files files = { 0 };

	for (char **name = list->patterns; *name; name++)
		if (!is_word_of(KIND_USDT, *name))
			TRY(probe_scope__files(scope, *name, &files));
	if (!files.count && !pid)
		return error__remedy(error__usage("USDT probes lie in programs and libraries"),
				     "Name one, as in `prof list sdt python3`, or give -p.");
	if (!files.count)
		TRY(probe_scope__files(scope, NULL, &files));
	vector__for_each(file, &files)
		show_notes(list, *file);
	return list->nr_shown ? NULL : error__new("there are no USDT probes in it");
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(list) list = { .array = { .out = &list.text, .is_spaced = true, .line_depth = 2 } };

	TRY(invocation__parse(invocation, &list));
	list.patterns = invocation->arguments;

	bool wants_usdt = list.pid || names_program(*list.patterns);

	pager__start(&list.pager);
	json__begin_array(&list.array, NULL);

	AUTO(error) *error = wants_usdt ? show_usdt(&list) : show_events(&list);

	json__end_array(&list.array);
	if (list.json)
		puts(strbuf__str(&list.text));
	pager__exit(&list.pager);
	if (!error && !wants_usdt && !list.trial.tracefs.events && !*list.patterns &&
	    !list.names_only)
		notice("tracepoints are listed only for root");
	return TAKE(error);
}

const struct command cmd_list = {
	.name = "list",
	.summary = "List the events that you can open on this machine",
	.operands = "[hw|sw|cache|pmu|vendor|tracepoint|metric|pattern...] | sdt file...",
	.groups = (const struct option_group[]){ OWN_GROUP("Options", options), { 0 } },
	.run = run,
};
