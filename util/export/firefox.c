/* The Firefox Profiler's processed format, version 49, in which each thread has its own tables. */
#include "util/export/export.h"

#include "util/base/json.h"
#include "util/hist/stack-tree.h"
#include "util/runtime/runtime.h"

enum {
	CATEGORY_OTHER, /* the profiler needs a grey one to fall back on */
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_JAVASCRIPT,
};

struct thread_tables {
	struct stack_tree tree;
	MAP(u32, bool) functions;		  /* there is one frame for each */
	MAP(const struct object *, bool) objects; /* and one resource for each */
	VECTOR(struct timed_trace) samples;
};

static void thread_tables__exit(struct thread_tables *tables)
{
	stack_tree__exit(&tables->tree);
	map__free(&tables->functions);
	map__free(&tables->objects);
	vector__free(&tables->samples);
}

static void add_empty_array(struct json *json, const char *key)
{
	json__begin_array(json, key);
	json__end_array(json);
}

static void add_sequence(struct json *json, const char *key, size_t first, size_t count)
{
	json__begin_array(json, key);
	for (size_t i = 0; i < count; i++)
		json__int(json, NULL, (s64)(first + i));
	json__end_array(json);
}

/* Begins a table, with the columns that have one value throughout: "name=value name=value". */
static void begin_table(struct json *json, const char *name, size_t length, const char *constants)
{
	SCOPED(strlist) columns = { 0 };

	json__begin_object(json, name);
	json__int(json, "length", (s64)length);
	strlist__split(&columns, constants, " ");
	vector__for_each(column, &columns) {
		char *value = *column;

		json__begin_array(json, strsep(&value, "="));
		for (size_t i = 0, size = strlen(value); i < length; i++)
			json__splice(json, value, size);
		json__end_array(json);
	}
}

static bool is_javascript(const struct function *function)
{
	return script_address__is(function->start) &&
	       runtimes__of_language(script_address__language(function->start)) == &runtime_node;
}

static int category_of(const struct export *export, u32 function)
{
	const struct function *named = names__function(export->names, function);

	return object__is_kernel(named->object) ? CATEGORY_KERNEL
	       : is_javascript(named)		? CATEGORY_JAVASCRIPT
						: CATEGORY_USER;
}

static void add_stacks(const struct export *export, struct json *json, struct thread_tables *tables)
{
	begin_table(json, "stackTable", tables->tree.nodes.count, "subcategory=0");
	json__begin_array(json, "prefix");
	vector__for_each(node, &tables->tree.nodes)
		json__int_or_null(json, NULL, node->key.parent, node->key.parent != NO_ID);
	json__end_array(json);
	json__int_array(json, "frame", node, &tables->tree.nodes,
			map__intern(&tables->functions, node->key.function));
	json__int_array(json, "category", node, &tables->tree.nodes,
			category_of(export, node->key.function));
	json__end_object(json);
}

/* The files of scripts' functions are the strings from `next_string` on. */
static void add_definitions(const struct names *names, struct json *json,
			    const struct thread_tables *tables, size_t next_string)
{
	json__begin_array(json, "fileName");
	vector__for_each(entry, &tables->functions) {
		bool has_file = names__function(names, entry->key)->definition.file;

		json__int_or_null(json, NULL, (s64)next_string, has_file);
		next_string += has_file;
	}
	json__end_array(json);
	json__begin_array(json, "lineNumber");
	vector__for_each(entry, &tables->functions) {
		struct source_line definition = names__function(names, entry->key)->definition;

		json__int_or_null(json, NULL, definition.number, definition.file);
	}
	json__end_array(json);
}

/* The strings are the functions' names, in their order, then the objects', and then the files. */
static void add_functions(const struct export *export, struct json *json,
			  struct thread_tables *tables)
{
	const struct names *names = export->names;
	size_t count = tables->functions.count;

	begin_table(
		json, "frameTable", count,
		"address=-1 inlineDepth=0 subcategory=0 nativeSymbol=null innerWindowID=null implementation=null line=null column=null");
	add_sequence(json, "func", 0, count);
	json__int_array(json, "category", entry, &tables->functions,
			category_of(export, entry->key));
	json__end_object(json);

	begin_table(json, "funcTable", count, "relevantForJS=false columnNumber=null");
	add_sequence(json, "name", 0, count);
	json__int_array(json, "resource", entry, &tables->functions,
			map__intern(&tables->objects, names__function(names, entry->key)->object));
	json__begin_array(json, "isJS");
	vector__for_each(entry, &tables->functions)
		json__bool(json, NULL, is_javascript(names__function(names, entry->key)));
	json__end_array(json);
	add_definitions(names, json, tables, count + tables->objects.count);
	json__end_object(json);

	begin_table(json, "resourceTable", tables->objects.count, "lib=null host=null type=0");
	add_sequence(json, "name", count, tables->objects.count);
	json__end_object(json);

	json__begin_array(json, "stringArray");
	vector__for_each(entry, &tables->functions)
		json__printable(json, NULL, names__function(names, entry->key)->name);
	vector__for_each(entry, &tables->objects)
		json__printable(json, NULL, entry->key->name);
	vector__for_each(entry, &tables->functions)
		if (names__function(names, entry->key)->definition.file)
			json__text(json, NULL, names__function(names, entry->key)->definition.file);
	json__end_array(json);
}

static double mean_period(const struct export *export)
{
	const struct hists *hists = export__hists(export, export->table);

	return (double)MAX(hists->all.period, 1) / (double)MAX(hists->all.samples, 1);
}

/*
 * The profiler knows weights of time, of bytes and of samples. For the last, a usual period weighs
 * 1, as does one allocation.
 */
static void add_samples(const struct export *export, struct json *json,
			const struct thread_tables *tables, const u32_vector *node_of_trace,
			double ns_per_unit)
{
	const struct hists *hists = export__hists(export, export->table);
	double scale = ns_per_unit ?: NSEC_PER_MSEC / mean_period(export);

	begin_table(json, "samples", tables->samples.count, "");
	json__printable(json, "weightType",
			ns_per_unit		    ? "tracing-ms"
			: hists__count_bytes(hists) ? "bytes"
						    : "samples");
	json__begin_array(json, "time");
	vector__for_each(sample, &tables->samples)
		json__fixed_point(json, NULL, sample->time_ns / NSEC_PER_USEC, 3);
	json__end_array(json);
	json__int_array(json, "stack", sample, &tables->samples,
			node_of_trace->data[sample->trace]);
	json__begin_array(json, "weight");
	vector__for_each(sample, &tables->samples)
		if (hists->info->heap.view)
			json__int(json, NULL, (s64)sample->period);
		else
			json__fixed_point(json, NULL, timed_trace__length_ns(sample, scale), 6);
	json__end_array(json);
	/* The profiler ranks threads and draws their activity by this. */
	if (ns_per_unit)
		json__int_array(json, "threadCPUDelta", sample, &tables->samples,
				sample->is_wait ? 0 : timed_trace__length_ns(sample, ns_per_unit));
	json__end_object(json);
}

static void describe_thread(const struct export *export, struct json *json,
			    const struct exported_thread *thread)
{
	bool is_renamed = thread > export->threads.data && thread[-1].tid == thread->tid;
	AUTO_FREE char *pid = format_new("%d", thread->pid);
	AUTO_FREE char *tid = is_renamed ? format_new("%d.%zu", thread->tid,
						      vector__index(&export->threads, thread))
					 : format_new("%d", thread->tid);

	json__text(json, "name", thread->comm);
	json__text(json, "processName", thread->process_comm);
	json__text(json, "pid", pid);
	json__text(json, "tid", tid);
	json__bool(json, "isMainThread", thread->pid == thread->tid);
	json__literal(json, "processType", "default");
	json__int(json, "processStartupTime", 0);
	json__null(json, "processShutdownTime");
	json__int(json, "registerTime", 0);
	json__null(json, "unregisterTime");
	add_empty_array(json, "pausedRanges");
	begin_table(json, "markers", 0, "category= data= endTime= name= phase= startTime=");
	json__end_object(json);
	begin_table(json, "nativeSymbols", 0, "address= functionSize= libIndex= name=");
	json__end_object(json);
}

static void add_category(struct json *json, const char *name, const char *colour)
{
	json__begin_object(json, NULL);
	json__text(json, "name", name);
	json__text(json, "color", colour);
	json__begin_array(json, "subcategories");
	json__literal(json, NULL, "Other");
	json__end_array(json);
	json__end_object(json);
}

static void add_meta(const struct export *export, struct json *json, double ns_per_unit)
{
	json__begin_object(json, "meta");
	json__begin_object(json, "sampleUnits");
	json__literal(json, "time", "ms");
	json__literal(json, "eventDelay", "ms");
	json__literal(json, "threadCPUDelta", "ns");
	json__end_object(json);
	json__begin_array(json, "categories");
	add_category(json, "Other", "grey");
	add_category(json, "User", "yellow");
	add_category(json, "Kernel", "orange");
	add_category(json, "JavaScript", "green");
	json__end_array(json);
	json__real(json, "interval",
		   ns_per_unit ? mean_period(export) * ns_per_unit / NSEC_PER_MSEC : 1);
	json__fixed_point(json, "startTime",
			  export__wall_ns(export, export->start_ns) / NSEC_PER_USEC, 3);
	json__int(json, "preprocessedProfileVersion", 49);
	json__int(json, "version", 24);
	json__int(json, "processType", 0);
	json__text(json, "product", export->title);
	json__bool(json, "symbolicated", true);
	json__bool(json, "usesOnlyOneStackType", true);
	json__bool(json, "doesNotUseFrameImplementation", true);
	json__bool(json, "sourceCodeIsNotOnSearchfox", true);
	add_empty_array(json, "markerSchema");
	json__end_object(json);
}

static void write_firefox(struct export *export)
{
	AUTO_FREE struct thread_tables *tables =
		NEW_ARRAY(struct thread_tables, export->threads.count);
	AUTO_VECTOR u32_vector node_of_trace = { 0 };
	struct json json = { .out = &export->out };
	double ns_per_unit = export__ns_per_unit(export);

	vector__for_each(trace, &export->traces)
		vector__push(&node_of_trace,
			     trace->table == export->table
				     ? stack_tree__add(&tables[trace->thread].tree, trace->path,
						       &export->function_of_site)
				     : NO_ID);
	vector__for_each(moment, &export->timeline)
		if (node_of_trace.data[moment->trace] != NO_ID)
			vector__push(&tables[export->traces.data[moment->trace].thread].samples,
				     *moment);

	json__begin_object(&json, NULL);
	add_meta(export, &json, ns_per_unit);
	add_empty_array(&json, "libs");
	json__begin_array(&json, "threads");
	for (size_t i = 0; i < export->threads.count; i++) {
		if (tables[i].samples.count) {
			json__begin_object(&json, NULL);
			describe_thread(export, &json, &export->threads.data[i]);
			add_samples(export, &json, &tables[i], &node_of_trace, ns_per_unit);
			add_stacks(export, &json, &tables[i]);
			add_functions(export, &json, &tables[i]);
			json__end_object(&json);
		}
		thread_tables__exit(&tables[i]);
		export__flush_if_full(export);
	}
	json__end_array(&json);
	json__end_line(&json);
}

const struct export_format format_firefox = { .name = "firefox",
					      .usual_path = "profile.firefox.json",
					      .needs_timeline = true,
					      .write = write_firefox };
