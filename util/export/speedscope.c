/* speedscope's own format: one sampled profile for each thread and event. */
#include "util/export/export.h"

#include "util/base/json.h"

/* The traces of one thread. */
struct trace_range {
	const struct ordered_trace *data;
	size_t count;
};

static void add_stack(struct export *export, struct json *json, struct id_list path)
{
	json__begin_array(json, NULL);
	for (size_t depth = 0; depth < path.count; depth++)
		json__int(json, NULL, export__function_at(export, path, depth));
	json__end_array(json);
	export__flush_if_full(export);
}

static void add_profile(struct export *export, struct json *json, struct trace_range traces,
			u32 table)
{
	const struct exported_thread *thread = &export->threads.data[traces.data->thread];
	const struct hists *hists = export__hists(export, table);
	AUTO_VECTOR VECTOR(const struct ordered_trace *) chosen = { 0 };
	u64 total = 0;

	vector__for_each(trace, &traces)
		if (trace->table == table)
			vector__push(&chosen, trace);
	if (!chosen.count)
		return;

	AUTO_FREE char *name = format_new("%s %d/%d: %s", thread->comm, thread->pid, thread->tid,
					  hists->info->name);

	json__begin_object(json, NULL);
	json__begin_array(json, "samples");
	vector__for_each(trace, &chosen) {
		add_stack(export, json, (*trace)->path);
		total += (*trace)->weight.period;
	}
	json__end_array(json);
	json__literal(json, "type", "sampled");
	json__printable(json, "unit",
			hists__count_time(hists)    ? "nanoseconds"
			: hists__count_bytes(hists) ? "bytes"
						    : "none");
	json__int(json, "startValue", 0);
	json__int(json, "endValue", (s64)total);
	json__printable(json, "name", name);
	json__int_array(json, "weights", trace, &chosen, (*trace)->weight.period);
	json__end_object(json);
}

static void add_profiles(struct export *export, struct json *json)
{
	const struct ordered_trace *traces = export->traces.data;

	json__begin_array(json, "profiles");
	for (size_t start = 0, end = 0; start < export->traces.count; start = end) {
		while (end < export->traces.count && traces[end].thread == traces[start].thread)
			end++;

		struct trace_range range = { .data = traces + start, .count = end - start };

		for (u32 table = 0; table < export->set->tables.count; table++)
			add_profile(export, json, range, table);
	}
	json__end_array(json);
}

static void add_frames(const struct export *export, struct json *json)
{
	json__begin_array(json, "frames");
	vector__for_each(function, &export->names->functions) {
		struct source_line definition = function->value.definition;

		json__begin_object(json, NULL);
		json__text(json, "name", function->value.name);
		json__text(json, "file", definition.file ?: function->value.object->path);
		if (definition.file)
			json__int(json, "line", definition.number);
		json__end_object(json);
	}
	json__end_array(json);
}

static void write_speedscope(struct export *export)
{
	struct json json = { .out = &export->out };

	json__begin_object(&json, NULL);
	json__literal(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json__text(&json, "exporter", "prof " PROF_VERSION);
	json__text(&json, "name", export->title);
	json__begin_object(&json, "shared");
	add_frames(export, &json);
	json__end_object(&json);
	add_profiles(export, &json);
	json__end_line(&json);
}

const struct export_format format_speedscope = { .name = "speedscope",
						 .usual_path = "profile.speedscope.json",
						 .write = write_speedscope };
