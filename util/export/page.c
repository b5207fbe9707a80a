/*
 * The web page: one file that holds its data, script and style. page/profile.js describes the data.
 */
#include "util/export/export.h"

#include "util/base/embed.h"
#include "util/base/json.h"
#include "util/export/flame-picture.h"
#include "util/export/page-code.h"
#include "util/symbol/short-name.h"

enum {
	NR_TIME_SLOTS = 1000
};

EMBED(page_body, "util/export/page/page.html");
EMBED(page_style, "util/export/page/page.css");
EMBED(profile_script, "util/export/page/profile.js");
EMBED(view_script, "util/export/page/view.js");
EMBED(widgets_script, "util/export/page/widgets.js");
EMBED(graph_script, "util/export/page/graph.js");
EMBED(timeline_script, "util/export/page/timeline.js");
EMBED(heap_script, "util/export/page/heap.js");
EMBED(functions_script, "util/export/page/functions.js");
EMBED(code_script, "util/export/page/code.js");
EMBED(page_script, "util/export/page/page.js");

/* In the order in which they need each other. */
static const char *const scripts[] = { profile_script,	 view_script,	  widgets_script,
				       graph_script,	 timeline_script, heap_script,
				       functions_script, code_script,	  page_script };

static void add_tables(const struct export *export, struct json *json)
{
	json__int_or_null(json, "firstTable", export->table, export->table_was_chosen);
	json__bool(json, "isRelative", export->set->options->paths.filter->relative);
	json__begin_array(json, "tables");
	vector__for_each(hists, &export->set->tables) {
		json__begin_object(json, NULL);
		json__text(json, "name", hists->info->name);
		json__bool(json, "isTime", hists__count_time(hists));
		json__bool(json, "isClock", attr__is_clock(&hists->info->event->attr));
		json__bool(json, "isSize", hists__count_bytes(hists));
		json__text(json, "heapView", heap_view__name(hists->info->heap.view));
		json__int(json, "samples", (s64)hists->all.samples);
		json__end_object(json);
	}
	json__end_array(json);
}

static void add_tasks(const struct export *export, struct json *json)
{
	AUTO_FREE size_t *last_seen = NEW_ARRAY(size_t, export->threads.count);

	vector__for_each(moment, &export->timeline) {
		const struct ordered_trace *trace = &export->traces.data[moment->trace];

		if (trace->path.count)
			last_seen[trace->thread] = vector__index(&export->timeline, moment);
	}
	json__begin_array(json, "tasks");
	vector__for_each(thread, &export->threads) {
		json__begin_object(json, NULL);
		json__text(json, "comm", thread->comm);
		json__int(json, "pid", thread->pid);
		json__int(json, "tid", thread->tid);
		json__int(json, "lastSeen",
			  (s64)last_seen[vector__index(&export->threads, thread)]);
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
	SCOPED(interner) objects = { 0 };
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
			interner__add_str(&objects, function__object_name(&function->value)));
	json__begin_array(json, "functionKind");
	vector__for_each(function, &names->functions)
		json__printable(json, NULL, kind_of(&function->value));
	json__end_array(json);
	json__int_array(
		json, "functionIsWanted", function, &names->functions,
		filter__wants_function(export->set->options->paths.filter, &function->value));
	json__begin_array(json, "objects");
	for (u32 id = 0; id < objects.items.count; id++)
		json__printable(json, NULL, interner__str(&objects, id));
	json__end_array(json);
}

/*
 * A function's sites that have no source line differ only in offsets, so one stands for them all.
 */
static void merge_sites(const struct names *names, u32_vector *merged)
{
	AUTO_FREE u32 *first_plus_1 = NEW_ARRAY(u32, names->functions.count);

	for (u32 id = 0; id < names->sites.count; id++) {
		const struct site *site = names__site(names, id);
		u32 *first = &first_plus_1[site->function];

		if (site->file == NO_ID && !*first)
			*first = id + 1;
		vector__push(merged, site->file == NO_ID ? *first - 1 : id);
	}
}

static const struct trace *sorted_trace(const struct export *export,
					const struct ordered_trace *trace)
{
	return &export__hists(export, trace->table)->traces.data[trace->id].key;
}

/* How many steps out from the innermost site the function lies that has the trace as its Self. */
static size_t distance_to_owner(const struct export *export, const struct ordered_trace *trace)
{
	for (size_t i = 0; i < trace->path.count; i++)
		if (export__function_of(export, trace->path.data[i]) ==
		    export__function_of(export, sorted_trace(export, trace)->own_site))
			return i;
	return 0;
}

static const char *state_of(const struct export *export, const struct ordered_trace *trace)
{
	if (!trace->path.count)
		return "";
	return context__state(&export->set->contexts.data[sorted_trace(export, trace)->context].key,
			      &export->analysis->session->header->events);
}

static void add_traces(const struct export *export, struct json *json, struct stack_tree *tree)
{
	AUTO_VECTOR u32_vector merged = { 0 };
	SCOPED(interner) states = { 0 };

	merge_sites(export->names, &merged);
	json__int_array(json, "traceNode", trace, &export->traces,
			(s32)stack_tree__add(tree, trace->path, &merged));
	json__int_array(json, "traceOwnerDistance", trace, &export->traces,
			distance_to_owner(export, trace));
	json__int_array(json, "traceTask", trace, &export->traces, trace->thread);
	json__int_array(json, "traceTable", trace, &export->traces, trace->table);
	json__int_array(json, "traceState", trace, &export->traces,
			interner__add_str(&states, state_of(export, trace)));
	json__begin_array(json, "states");
	for (u32 id = 0; id < states.items.count; id++)
		json__text(json, NULL, interner__str(&states, id));
	json__end_array(json);
	json__int_array(json, "nodeParentDistance", node, &tree->nodes,
			(s64)vector__index(&tree->nodes, node) - (s32)node->key.parent);
	json__int_array(json, "nodeSite", node, &tree->nodes, node->key.function);
	json__int_array(json, "siteFunction", function, &export->function_of_site, *function);
}

struct cell {
	u32 trace;
	u16 slot, nr_slots;
};

/* How long the slots are, and how many there are. */
static u64 choose_slots(const struct export *export, u64 *count)
{
	const struct heap_summary *heap = export->heap;
	u64 end_ns = 0;

	vector__for_each(moment, &export->timeline)
		end_ns = MAX(end_ns, moment->time_ns + (moment->is_wait ? moment->period : 0));
	*count = NR_TIME_SLOTS;
	if (!heap || !heap->slot_ns)
		return end_ns / NR_TIME_SLOTS + 1;
	end_ns = MAX(end_ns, heap->last_ns - MIN(export->start_ns, heap->last_ns));

	/* The heap's history is in slots already, which cannot be split. */
	u64 slot_ns = roundup(end_ns / NR_TIME_SLOTS + 1, heap->slot_ns);

	*count = end_ns / slot_ns + 1;
	return slot_ns;
}

/* Weights by trace and slot of time, so that a long recording makes no larger a page. */
static void add_timeline(const struct export *export, struct json *json)
{
	AUTO_MAP MAP(struct cell, u64) cells = { 0 };
	u64 slot_count, slot_ns = choose_slots(export, &slot_count);

	vector__for_each(moment, &export->timeline) {
		for (u64 time_ns = moment->time_ns, left = moment->period; left;) {
			u64 part = moment->is_wait ? MIN(left, slot_ns - time_ns % slot_ns) : left;
			/* The slots that a wait fills are one cell. */
			u64 nr_slots = part == slot_ns ? left / slot_ns : 1;

			*map__at(&cells, { .trace = moment->trace,
					   .slot = (u16)(time_ns / slot_ns),
					   .nr_slots = (u16)nr_slots }) += part;
			left -= nr_slots * part;
			time_ns += nr_slots * part;
		}
	}

	AUTO_FREE char *start_ns = format_new("%" PRIu64, export->start_ns);

	json__text(json, "startNs", start_ns);
	json__int(json, "slotCount", (s64)slot_count);
	json__int(json, "slotNs", (s64)slot_ns);
	json__int_array(json, "cellTrace", cell, &cells, cell->key.trace);
	json__int_array(json, "cellSlot", cell, &cells, cell->key.slot);
	json__int_array(json, "cellLength", cell, &cells, cell->key.nr_slots);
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
	SCOPED(stack_tree) tree = { 0 };
	struct json json = { .out = &data };

	json__begin_object(&json, NULL);
	json__text(&json, "title", export->title);
	add_tables(export, &json);
	add_tasks(export, &json);
	add_trust(export, &json);
	add_functions(export, &json);
	add_traces(export, &json, &tree);
	add_timeline(export, &json);
	if (export->source)
		page_code__add(export, &tree, &json);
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
	strbuf__puts(out, "</script>\n<script>\n");
	array__for_each(script, scripts)
		strbuf__puts(out, *script);
	strbuf__puts(out, "</script>\n</html>\n");
}

static void choose_all_heap_tables(struct heap_tables *tables)
{
	tables->count = 0;
	for (enum heap_unit unit = HEAP_BYTES; unit < NR_HEAP_UNITS; unit++) {
		heap_tables__add_views(tables, unit);
		heap_tables__add(tables, (struct heap_table){ .view = HEAP_GROWTH, .unit = unit });
	}
}

const struct export_format format_page = { .name = "html",
					   .usual_path = "flame.html",
					   .needs_timeline = true,
					   .needs_trust = true,
					   .needs_left_out = true,
					   .choose_heap_tables = choose_all_heap_tables,
					   .write = write_page };
