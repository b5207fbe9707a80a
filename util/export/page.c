/* The web page: one file that holds its data, script and style. page/page.js describes the data. */
#include "util/export/export.h"

#include "util/base/embed.h"
#include "util/base/json.h"
#include "util/export/flame-picture.h"
#include "util/export/stack-tree.h"
#include "util/symbol/short-name.h"

#include <math.h>

enum {
	NR_TIME_SLOTS = 1000,
	MOST_ANNOTATED = 30
};

EMBED(page_body, "util/export/page/page.html");
EMBED(page_style, "util/export/page/page.css");
EMBED(page_script, "util/export/page/page.js");

static json_t *describe_events(const struct export *export)
{
	json_t *events = json_array();

	vector__for_each(hists, &export->set->tables)
		json_array_append_new(events, json_pack("{so sb sb sI}", "name",
							json__text(hists->info->name), "isTime",
							hists__count_time(hists), "isOffCpu",
							event__is_off_cpu(hists->info->event),
							"samples", (json_int_t)hists->all.samples));
	return events;
}

static json_t *describe_threads(const struct export *export)
{
	json_t *threads = json_array();

	vector__for_each(thread, &export->threads)
		json_array_append_new(threads,
				      json_pack("{so si si}", "name", json__text(thread->comm),
						"pid", thread->pid, "tid", thread->tid));
	return threads;
}

static json_t *describe_trust(const struct export *export)
{
	json_t *lines = json_array();

	vector__for_each(line, &export->trust)
		json_array_append_new(lines, json__text(*line));
	return lines;
}

static json_t *describe_annotation(const struct export *export, const struct annotation *annotation,
				   struct sources *sources)
{
	SCOPED(annotated_lines) lines = { 0 };
	json_t *rows = json_array();

	annotated_lines__build(&lines, annotation, export->source, sources);
	vector__for_each(line, &lines) {
		json_t *shares = json_array();

		for (size_t column = 0;
		     line->weights != NO_ID && column < annotation->columns->count; column++)
			json_array_append_new(
				shares,
				json_real(round(100 * annotated__share(annotation, export->source,
								       line->weights, column)) /
					  100));
		json_array_append_new(rows, json_pack("{so sb so}", "text", json__text(line->text),
						      "isSource", line->kind == LINE_SOURCE,
						      "shares", shares));
	}
	return rows;
}

static json_t *describe_code(struct export *export)
{
	SCOPED(routines) routines = { 0 };
	AUTO_VECTOR hists_group columns = { 0 };
	SCOPED(annotator) annotator = { export->analysis->session->pool, export->source->syntax };
	SCOPED(sources) sources = { export->source->sources };
	struct annotation annotations[MOST_ANNOTATED] = { 0 };
	json_t *code = json_object();

	vector__for_each(hists, &export->set->tables)
		vector__push(&columns, hists);
	routines__find(export->set, &columns, &routines);

	size_t count = MIN(routines.count, MOST_ANNOTATED);

	export->failure = annotator__run(&annotator, &columns, routines.data, count, annotations);
	for (size_t i = count; i--;) {
		AUTO_FREE char *key = format_new("%u", routines.data[i].function);

		if (!export->failure && !annotations[i].absence)
			json_object_set_new(code, key,
					    describe_annotation(export, &annotations[i], &sources));
		annotation__exit(&annotations[i]);
	}
	return code;
}

static void add_functions(const struct export *export, struct strbuf *out)
{
	SCOPED(json_list) names = { 0 }, simple_names = { 0 }, kinds = { 0 };
	SCOPED(json_list) objects = { 0 }, object_names = { 0 };
	AUTO_MAP MAP(const struct object *, bool) known = { 0 };
	SCOPED(strbuf) simple = { 0 };

	vector__for_each(entry, &export->names->functions) {
		const struct function *function = &entry->value;

		json__append_printable(json_list__next(&names), function->name);
		simple.count = 0;
		name__simplify(function->name, &simple);
		json__append_printable(
			json_list__next(&simple_names),
			text__equal(strbuf__str(&simple), function->name) ? "" : simple.data);
		json_list__add_number(&objects, map__intern(&known, function->object));
		json__append_printable(json_list__next(&kinds),
				       function->is_mark		      ? "mark"
				       : function->is_inlined		      ? "inlined"
				       : object__is_kernel(function->object)  ? "kernel"
				       : function->object->kind == OBJECT_JIT ? "jit"
									      : "");
	}
	vector__for_each(object, &known)
		json__append_printable(json_list__next(&object_names), object->key->name);
	json_list__flush(&names, "functionName", out);
	json_list__flush(&simple_names, "functionSimpleName", out);
	json_list__flush(&objects, "functionObject", out);
	json_list__flush(&kinds, "functionKind", out);
	json_list__flush(&object_names, "objects", out);
}

static void add_traces(const struct export *export, struct strbuf *out)
{
	SCOPED(json_list) nodes = { 0 }, threads = { 0 }, events = { 0 };
	SCOPED(json_list) parents = { 0 }, functions = { 0 };
	SCOPED(stack_tree) tree = { 0 };

	vector__for_each(trace, &export->traces) {
		json_list__add_number(&nodes, stack_tree__add(&tree, export, trace->path));
		json_list__add_number(&threads, trace->thread);
		json_list__add_number(&events, trace->table);
	}
	for (u32 id = 0; id < tree.nodes.count; id++) {
		json_list__add_number(&parents, (s64)id - (s32)tree.nodes.data[id].key.parent);
		json_list__add_number(&functions, tree.nodes.data[id].key.function);
	}
	json_list__flush(&nodes, "traceNode", out);
	json_list__flush(&threads, "traceThread", out);
	json_list__flush(&events, "traceEvent", out);
	json_list__flush(&parents, "nodeParentDistance", out);
	json_list__flush(&functions, "nodeFunction", out);
}

struct cell {
	u32 slot, trace;
};

/* Weights by trace and slot of time, so that a long recording makes no larger a page. */
static void add_timeline(const struct export *export, struct strbuf *out)
{
	AUTO_MAP MAP(struct cell, u64) cells = { 0 };
	SCOPED(json_list) slots = { 0 }, traces = { 0 }, periods = { 0 };
	u64 end_ns = 0;

	vector__for_each(moment, &export->timeline)
		end_ns = MAX(end_ns, moment->time_ns + (moment->is_wait ? moment->period : 0));

	u64 slot_ns = end_ns / NR_TIME_SLOTS + 1;

	vector__for_each(moment, &export->timeline) {
		for (u64 time_ns = moment->time_ns, left = moment->period, part; left;
		     left -= part, time_ns += part) {
			part = moment->is_wait ? MIN(left, slot_ns - time_ns % slot_ns) : left;
			*map__at(&cells, { (u32)(time_ns / slot_ns), moment->trace }) += part;
		}
	}
	vector__for_each(cell, &cells) {
		json_list__add_number(&slots, cell->key.slot);
		json_list__add_number(&traces, cell->key.trace);
		json_list__add_number(&periods, (s64)cell->value);
	}
	strbuf__printf(out, ",\"slotCount\":%d,\"slotNs\":%" PRIu64, NR_TIME_SLOTS, slot_ns);
	json_list__flush(&slots, "cellSlot", out);
	json_list__flush(&traces, "cellTrace", out);
	json_list__flush(&periods, "cellWeight", out);
}

/* JSON has '<' only within strings. Spelled out, it cannot end the script that holds them. */
static void add_data(struct export *export, const struct strbuf *json)
{
	for (const char *rest = json->data, *end = rest + json->count, *bracket; rest < end;
	     rest = bracket + 1) {
		bracket = memchr(rest, '<', (size_t)(end - rest)) ?: end;
		strbuf__add(&export->out, rest, (size_t)(bracket - rest));
		strbuf__puts(&export->out, bracket < end ? "\\u003c" : "");
		export__spill(export);
	}
}

static void write_page(struct export *export)
{
	struct strbuf *out = &export->out;
	SCOPED(strbuf) json = { 0 };

	json__append_open(
		&json,
		json_pack("{so so so so so so}", "title", json__text(export->title), "firstEvent",
			  export->table_was_chosen ? json_integer(export->table) : json_null(),
			  "events", describe_events(export), "threads", describe_threads(export),
			  "trust", describe_trust(export), "code",
			  export->source ? describe_code(export) : json_null()));
	add_functions(export, &json);
	add_traces(export, &json);
	add_timeline(export, &json);
	strbuf__putc(&json, '}');

	strbuf__puts(
		out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>");
	markup__escape(out, export->title);
	strbuf__printf(
		out,
		"</title>\n<style>\n%s</style>\n%s<script type=\"application/json\" id=\"data\">",
		page_style, page_body);
	add_data(export, &json);
	strbuf__printf(out, "</script>\n<script>\n%s</script>\n</html>\n", page_script);
}

const struct export_format format_page = { "html", "flame.html", .needs_timeline = true,
					   .needs_trust = true, .write = write_page };
