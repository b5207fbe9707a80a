/* The web page: one file that holds its data, script and style. page/page.js describes the data. */
#include "util/export/export.h"

#include "util/base/embed.h"
#include "util/base/json.h"
#include "util/export/flame-picture.h"
#include "util/hist/stack-tree.h"
#include "util/symbol/short-name.h"

#include <math.h>

enum {
	NR_TIME_SLOTS = 1000,
	MOST_ANNOTATED = 30
};

EMBED(page_body, "util/export/page/page.html");
EMBED(page_style, "util/export/page/page.css");
EMBED(page_script, "util/export/page/page.js");

static void add_events(const struct export *export, struct json *json)
{
	json__int_or_null(json, "firstEvent", export->table, export->table_was_chosen);
	json__begin_array(json, "events");
	vector__for_each(hists, &export->set->tables) {
		json__begin_object(json, NULL);
		json__text(json, "name", hists->info->name);
		json__bool(json, "isTime", hists__count_time(hists));
		json__bool(json, "isOffCpu", event__is_off_cpu(hists->info->event));
		json__int(json, "samples", (s64)hists->all.samples);
		json__end_object(json);
	}
	json__end_array(json);
}

static void add_threads(const struct export *export, struct json *json)
{
	json__begin_array(json, "threads");
	vector__for_each(thread, &export->threads) {
		json__begin_object(json, NULL);
		json__text(json, "name", thread->comm);
		json__int(json, "pid", thread->pid);
		json__int(json, "tid", thread->tid);
		json__end_object(json);
	}
	json__end_array(json);
}

static void add_trust(const struct export *export, struct json *json)
{
	json__begin_array(json, "trust");
	vector__for_each(line, &export->trust)
		json__text(json, NULL, *line);
	json__end_array(json);
}

static void add_annotation(const struct export *export, struct json *json, const char *key,
			   const struct annotation *annotation, struct sources *sources)
{
	SCOPED(annotated_lines) lines = { 0 };

	annotated_lines__build(&lines, annotation, export->source, sources);
	json__begin_array(json, key);
	vector__for_each(line, &lines) {
		size_t nr_shares = line->weights == NO_ID ? 0 : annotation->columns->count;

		json__begin_object(json, NULL);
		json__text(json, "text", line->text);
		json__bool(json, "isSource", line->kind == LINE_SOURCE);
		json__begin_array(json, "shares");
		for (size_t column = 0; column < nr_shares; column++) {
			double share =
				annotated__share(annotation, export->source, line->weights, column);

			json__real(json, NULL, round(100 * share) / 100);
		}
		json__end_array(json);
		json__end_object(json);
	}
	json__end_array(json);
}

static void add_code(struct export *export, struct json *json)
{
	SCOPED(routines) routines = { 0 };
	AUTO_VECTOR hists_group columns = { 0 };
	SCOPED(annotator) annotator = { 0 };
	SCOPED(sources) sources = { 0 };
	AUTO_MAP MAP(u32, bool) added = { 0 };
	struct annotation annotations[MOST_ANNOTATED] = { 0 };

	annotator__init(&annotator, export->analysis->session->pool, export->source->syntax, false);
	sources__init(&sources, &export->source->sources);
	vector__for_each(hists, &export->set->tables)
		vector__push(&columns, hists);
	routines__find(export->set, &columns, &routines);

	size_t count = MIN(routines.count, MOST_ANNOTATED);

	export->failure = annotator__run(&annotator, &columns, routines.data, count, annotations);
	json__begin_object(json, "code");
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *key = format_new("%u", routines.data[i].function);
		bool *is_added = map__at(&added, routines.data[i].function);

		/* A function may have several routines, of which the first is the hottest. */
		if (!export->failure && !annotations[i].absence && !*is_added) {
			add_annotation(export, json, key, &annotations[i], &sources);
			*is_added = true;
		}
		annotation__exit(&annotations[i]);
	}
	json__end_object(json);
}

static const char *kind_of(const struct function *function)
{
	if (function->is_mark)
		return "mark";
	if (function->is_inlined)
		return "inlined";
	if (object__is_kernel(function->object))
		return "kernel";
	return object__is_generated(function->object) ? "jit" : "";
}

static void add_functions(const struct export *export, struct json *json)
{
	const struct names *names = export->names;
	AUTO_MAP MAP(const struct object *, bool) objects = { 0 };
	SCOPED(strbuf) simple = { 0 };

	json__begin_array(json, "functionName");
	vector__for_each(function, &names->functions)
		json__printable(json, NULL, function->value.name);
	json__end_array(json);
	json__begin_array(json, "functionSimpleName");
	vector__for_each(function, &names->functions) {
		const char *name = function->value.name;

		simple.count = 0;
		name__simplify(name, &simple);
		json__printable(json, NULL,
				text__equal(strbuf__str(&simple), name) ? "" : simple.data);
	}
	json__end_array(json);
	json__int_array(json, "functionObject", function, &names->functions,
			map__intern(&objects, function->value.object));
	json__begin_array(json, "functionKind");
	vector__for_each(function, &names->functions)
		json__printable(json, NULL, kind_of(&function->value));
	json__end_array(json);
	json__begin_array(json, "objects");
	vector__for_each(object, &objects)
		json__printable(json, NULL, object->key->name);
	json__end_array(json);
}

static void add_traces(const struct export *export, struct json *json)
{
	SCOPED(stack_tree) tree = { 0 };

	json__int_array(json, "traceNode", trace, &export->traces,
			stack_tree__add(&tree, trace->path, &export->function_of_site));
	json__int_array(json, "traceThread", trace, &export->traces, trace->thread);
	json__int_array(json, "traceEvent", trace, &export->traces, trace->table);
	json__int_array(json, "nodeParentDistance", node, &tree.nodes,
			(s64)vector__index(&tree.nodes, node) - (s32)node->key.parent);
	json__int_array(json, "nodeFunction", node, &tree.nodes, node->key.function);
}

struct cell {
	u32 slot, trace;
};

/* Weights by trace and slot of time, so that a long recording makes no larger a page. */
static void add_timeline(const struct export *export, struct json *json)
{
	AUTO_MAP MAP(struct cell, u64) cells = { 0 };
	u64 end_ns = 0;

	vector__for_each(moment, &export->timeline)
		end_ns = MAX(end_ns, moment->time_ns + (moment->is_wait ? moment->period : 0));

	u64 slot_ns = end_ns / NR_TIME_SLOTS + 1;

	vector__for_each(moment, &export->timeline) {
		for (u64 time_ns = moment->time_ns, left = moment->period, part; left;
		     left -= part, time_ns += part) {
			part = moment->is_wait ? MIN(left, slot_ns - time_ns % slot_ns) : left;
			*map__at(&cells, { .slot = (u32)(time_ns / slot_ns),
					   .trace = moment->trace }) += part;
		}
	}
	json__int(json, "slotCount", NR_TIME_SLOTS);
	json__int(json, "slotNs", (s64)slot_ns);
	json__int_array(json, "cellSlot", cell, &cells, cell->key.slot);
	json__int_array(json, "cellTrace", cell, &cells, cell->key.trace);
	json__int_array(json, "cellWeight", cell, &cells, cell->value);
}

/* JSON has '<' only within strings. Spelled out, it cannot end the script that holds them. */
static void add_data(struct export *export, const struct strbuf *json)
{
	for (const char *rest = json->data, *end = rest + json->count, *bracket; rest < end;
	     rest = bracket + 1) {
		bracket = memchr(rest, '<', (size_t)(end - rest)) ?: end;
		strbuf__add(&export->out, rest, (size_t)(bracket - rest));
		strbuf__puts(&export->out, bracket < end ? "\\u003c" : "");
		export__flush_if_full(export);
	}
}

static void write_page(struct export *export)
{
	struct strbuf *out = &export->out;
	SCOPED(strbuf) data = { 0 };
	struct json json = { .out = &data };

	json__begin_object(&json, NULL);
	json__text(&json, "title", export->title);
	add_events(export, &json);
	add_threads(export, &json);
	add_trust(export, &json);
	if (export->source)
		add_code(export, &json);
	else
		json__null(&json, "code");
	add_functions(export, &json);
	add_traces(export, &json);
	add_timeline(export, &json);
	json__end_object(&json);

	strbuf__puts(
		out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>");
	markup__escape(out, export->title);
	strbuf__printf(
		out,
		"</title>\n<style>\n%s</style>\n%s<script type=\"application/json\" id=\"data\">",
		page_style, page_body);
	add_data(export, &data);
	strbuf__printf(out, "</script>\n<script>\n%s</script>\n</html>\n", page_script);
}

const struct export_format format_page = { .name = "html",
					   .usual_path = "flame.html",
					   .needs_timeline = true,
					   .needs_trust = true,
					   .write = write_page };
