/* speedscope's own format: one sampled profile for each thread and event. */
#include "util/export/export.h"

#include "util/base/json.h"

static void add_profile(struct export *export, const struct ordered_trace *first,
			const struct ordered_trace *end, u32 table, bool *is_first)
{
	const struct exported_thread *thread = &export->threads.data[first->thread];
	const struct hists *hists = export__hists(export, table);
	AUTO_FREE char *name = format_new("%s %d/%d: %s", thread->comm, thread->pid, thread->tid,
					  hists->info->name);
	SCOPED(json_list) weights = { 0 };
	struct strbuf *out = &export->out;
	u64 total = 0;

	for (const struct ordered_trace *trace = first; trace < end; trace++) {
		if (trace->table != table)
			continue;
		strbuf__puts(out, weights.text.count ? ",["
				  : *is_first	     ? "{\"samples\":[["
						     : ",{\"samples\":[[");
		for (size_t depth = 0; depth < trace->path.count; depth++) {
			strbuf__decimal(
				out,
				export__function_of(export, path__from_outside(trace->path, depth)),
				0, ' ');
			strbuf__putc(out, depth + 1 < trace->path.count ? ',' : ']');
		}
		json_list__add_number(&weights, (s64)trace->weight.period);
		total += trace->weight.period;
		export__spill(export);
	}
	if (!weights.text.count)
		return;
	*is_first = false;
	strbuf__printf(
		out,
		"],\"type\":\"sampled\",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64
		",\"name\":",
		hists__count_time(hists) ? "nanoseconds" : "none", total);
	json__append_printable(out, name);
	json_list__flush(&weights, "weights", out);
	strbuf__putc(out, '}');
}

static void write_speedscope(struct export *export)
{
	struct strbuf *out = &export->out;
	json_t *frames = json_array();
	bool is_first = true;

	vector__for_each(function, &export->names->functions)
		json_array_append_new(frames,
				      json_pack("{so so}", "name", json__text(function->value.name),
						"file", json__text(function->value.object->path)));
	json__append_open(out, json_pack("{ss ss so s{so}}", "$schema",
					 "https://www.speedscope.app/file-format-schema.json",
					 "exporter", "prof " PROF_VERSION, "name",
					 json__text(export->title), "shared", "frames", frames));
	strbuf__puts(out, ",\"profiles\":[");
	for (const struct ordered_trace *first = export->traces.data, *end;
	     first && first <= vector__last(&export->traces); first = end) {
		for (end = first;
		     end <= vector__last(&export->traces) && end->thread == first->thread;)
			end++;
		for (u32 table = 0; table < export->set->tables.count; table++)
			add_profile(export, first, end, table, &is_first);
	}
	strbuf__puts(out, "]}\n");
}

const struct export_format format_speedscope = { "speedscope", "profile.speedscope.json",
						 .write = write_speedscope };
