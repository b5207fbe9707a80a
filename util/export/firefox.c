/* The Firefox Profiler's processed format, version 49, in which each thread has its own tables. */
#include "util/export/export.h"

#include "util/base/json.h"
#include "util/export/stack-tree.h"

enum {
	CATEGORY_OTHER, /* the profiler needs a grey one to fall back on */
	CATEGORY_USER,
	CATEGORY_KERNEL
};

struct thread_tables {
	struct stack_tree tree;
	MAP(u32, bool) functions;		  /* there is one frame for each */
	MAP(const struct object *, bool) objects; /* and one resource for each */
	struct json_list times, stacks, weights, cpu_times;
	size_t nr_samples;
};

static void thread_tables__exit(struct thread_tables *tables)
{
	stack_tree__exit(&tables->tree);
	map__free(&tables->functions);
	map__free(&tables->objects);
	json_list__exit(&tables->times);
	json_list__exit(&tables->stacks);
	json_list__exit(&tables->weights);
	json_list__exit(&tables->cpu_times);
}

/* Starts a table, with the columns that have one value throughout: "name=value name=value". */
static void start_table(struct strbuf *out, const char *name, size_t length, const char *constants)
{
	SCOPED(strlist) columns = { 0 };
	SCOPED(json_list) list = { 0 };

	strbuf__printf(out, ",\"%s\":{\"length\":%zu", name, length);
	strlist__split(&columns, constants, " ");
	vector__for_each(column, &columns) {
		char *value = *column;
		const char *key = strsep(&value, "=");

		for (size_t i = 0; i < length; i++)
			strbuf__puts(json_list__next(&list), value);
		json_list__flush(&list, key, out);
	}
}

static int category_of(const struct export *export, u32 function)
{
	return object__is_kernel(names__function(export->names, function)->object) ? CATEGORY_KERNEL
										   : CATEGORY_USER;
}

static void add_stacks(struct export *export, struct thread_tables *tables)
{
	SCOPED(json_list) prefixes = { 0 }, frames = { 0 }, categories = { 0 };
	struct strbuf *out = &export->out;

	vector__for_each(node, &tables->tree.nodes) {
		if (node->key.parent == NO_ID)
			strbuf__puts(json_list__next(&prefixes), "null");
		else
			json_list__add_number(&prefixes, node->key.parent);
		json_list__add_number(&frames, map__intern(&tables->functions, node->key.function));
		json_list__add_number(&categories, category_of(export, node->key.function));
	}
	start_table(out, "stackTable", tables->tree.nodes.count, "subcategory=0");
	json_list__flush(&prefixes, "prefix", out);
	json_list__flush(&frames, "frame", out);
	json_list__flush(&categories, "category", out);
	strbuf__putc(out, '}');
}

/* The strings are the functions' names, in their order, and then the objects'. */
static void add_functions(struct export *export, struct thread_tables *tables)
{
	SCOPED(json_list) indexes = { 0 }, names = { 0 }, categories = { 0 };
	SCOPED(json_list) resources = { 0 }, strings = { 0 };
	struct strbuf *out = &export->out;
	size_t count = tables->functions.count;

	vector__for_each(entry, &tables->functions) {
		const struct function *function = names__function(export->names, entry->key);

		json_list__add_number(&indexes, (s64)vector__index(&tables->functions, entry));
		json_list__add_number(&names, (s64)vector__index(&tables->functions, entry));
		json_list__add_number(&categories, category_of(export, entry->key));
		json_list__add_number(&resources, map__intern(&tables->objects, function->object));
		json__append_printable(json_list__next(&strings), function->name);
	}
	start_table(
		out, "frameTable", count,
		"address=-1 inlineDepth=0 subcategory=0 nativeSymbol=null innerWindowID=null implementation=null line=null column=null");
	json_list__flush(&indexes, "func", out);
	json_list__flush(&categories, "category", out);
	strbuf__putc(out, '}');
	start_table(
		out, "funcTable", count,
		"isJS=false relevantForJS=false fileName=null lineNumber=null columnNumber=null");
	json_list__flush(&names, "name", out);
	json_list__flush(&resources, "resource", out);
	strbuf__putc(out, '}');

	vector__for_each(entry, &tables->objects) {
		json_list__add_number(&names,
				      (s64)(count + vector__index(&tables->objects, entry)));
		json__append_printable(json_list__next(&strings), entry->key->name);
	}
	start_table(out, "resourceTable", tables->objects.count, "lib=null host=null type=0");
	json_list__flush(&names, "name", out);
	strbuf__putc(out, '}');
	json_list__flush(&strings, "stringArray", out);
}

static void add_thread(struct export *export, const struct exported_thread *thread,
		       struct thread_tables *tables)
{
	AUTO_FREE char *pid = format_new("%d", thread->pid),
		       *tid = format_new("%d.%zu", thread->tid,
					 vector__index(&export->threads, thread));
	bool is_renamed = thread > export->threads.data && thread[-1].tid == thread->tid;
	struct strbuf *out = &export->out;

	if (!is_renamed)
		*strchr(tid, '.') = '\0';
	json__append_open(out, json_pack("{so so ss ss sb ss si sn si sn s[]}", "name",
					 json__text(thread->comm), "processName",
					 json__text(thread->process_comm), "pid", pid, "tid", tid,
					 "isMainThread", thread->pid == thread->tid, "processType",
					 "default", "processStartupTime", 0, "processShutdownTime",
					 "registerTime", 0, "unregisterTime", "pausedRanges"));
	start_table(out, "markers", 0, "category= data= endTime= name= phase= startTime=");
	strbuf__putc(out, '}');
	start_table(out, "nativeSymbols", 0, "address= functionSize= libIndex= name=");
	strbuf__putc(out, '}');
	start_table(out, "samples", tables->nr_samples, "");
	strbuf__printf(out, ",\"weightType\":\"%s\"",
		       hists__count_time(export__hists(export, export->table)) ? "tracing-ms"
									       : "samples");
	json_list__flush(&tables->times, "time", out);
	json_list__flush(&tables->stacks, "stack", out);
	json_list__flush(&tables->weights, "weight", out);
	if (tables->cpu_times.text.count)
		json_list__flush(&tables->cpu_times, "threadCPUDelta", out);
	strbuf__putc(out, '}');
	add_stacks(export, tables);
	add_functions(export, tables);
	strbuf__putc(out, '}');
}

static json_t *category(const char *name, const char *colour)
{
	return json_pack("{ss ss s[s]}", "name", name, "color", colour, "subcategories", "Other");
}

static json_t *describe(const struct export *export)
{
	const struct header *header = export->analysis->session->header;
	const struct hists *hists = export__hists(export, export->table);
	double interval_ms = hists__count_time(hists)
				     ? (double)hists->all.period /
					       (double)MAX(hists->all.samples, 1) / NSEC_PER_MSEC
				     : 1;

	return json_pack("{s{s{ss ss ss} s[ooo] sf sf si si si so sb sb sb sb s[]} s[]}", "meta",
			 "sampleUnits", "time", "ms", "eventDelay", "ms", "threadCPUDelta", "ns",
			 "categories", category("Other", "grey"), category("User", "yellow"),
			 category("Kernel", "orange"), "interval", interval_ms, "startTime",
			 (double)header->clock.wall_ns / NSEC_PER_MSEC,
			 "preprocessedProfileVersion", 49, "version", 24, "processType", 0,
			 "product", json__text(export->title), "symbolicated", true,
			 "usesOnlyOneStackType", true, "doesNotUseFrameImplementation", true,
			 "sourceCodeIsNotOnSearchfox", true, "markerSchema", "libs");
}

static void add_sample(struct thread_tables *tables, const struct timed_trace *moment, u32 node,
		       bool counts_time)
{
	tables->nr_samples++;
	strbuf__fixed_point(json_list__next(&tables->times), moment->time_ns / NSEC_PER_USEC, 3, 0);
	json_list__add_number(&tables->stacks, node);
	if (!counts_time) {
		json_list__add_number(&tables->weights, (s64)moment->period);
		return;
	}
	strbuf__fixed_point(json_list__next(&tables->weights), moment->period, 6, 0);
	/* The profiler ranks threads and draws their activity by this. */
	json_list__add_number(&tables->cpu_times, moment->is_wait ? 0 : (s64)moment->period);
}

static void write_firefox(struct export *export)
{
	AUTO_FREE struct thread_tables *tables =
		NEW_ARRAY(struct thread_tables, export->threads.count);
	AUTO_VECTOR u32_vector nodes = { 0 };
	bool counts_time = hists__count_time(export__hists(export, export->table)), is_first = true;

	vector__for_each(trace, &export->traces)
		vector__push(&nodes, trace->table == export->table
					     ? stack_tree__add(&tables[trace->thread].tree, export,
							       trace->path)
					     : NO_ID);
	vector__for_each(moment, &export->timeline) {
		struct thread_tables *own = &tables[export->traces.data[moment->trace].thread];

		if (nodes.data[moment->trace] == NO_ID)
			continue;
		add_sample(own, moment, nodes.data[moment->trace], counts_time);
	}

	json__append_open(&export->out, describe(export));
	strbuf__puts(&export->out, ",\"threads\":[");
	for (size_t i = 0; i < export->threads.count; i++) {
		if (tables[i].nr_samples) {
			strbuf__puts(&export->out, is_first ? "" : ",");
			add_thread(export, &export->threads.data[i], &tables[i]);
			is_first = false;
		}
		thread_tables__exit(&tables[i]);
		export__spill(export);
	}
	strbuf__puts(&export->out, "]}\n");
}

const struct export_format format_firefox = { "firefox", "profile.firefox.json",
					      .needs_timeline = true, .write = write_firefox };
