/* Callgrind's format, for KCachegrind and callgrind_annotate. */
#include "util/export/export.h"

#include <ctype.h>

/* A line's own cost, if the callee is NO_ID; else that of its calls to a function. */
struct cost_key {
	u32 function, site, callee;
};

struct costs {
	MAP(struct cost_key, u32) rows; /* the value is where its periods, one per event, start */
	u64_vector periods;
	u32_vector home_site;  /* by function: any of its sites, for the name of its file */
	u32_vector last_trace; /* by function */
	VECTOR(bool) has_named;
};

static void costs__exit(struct costs *costs)
{
	map__free(&costs->rows);
	vector__free(&costs->periods);
	vector__free(&costs->home_site);
	vector__free(&costs->last_trace);
	vector__free(&costs->has_named);
}

static void add_cost(const struct export *export, struct costs *costs,
		     const struct ordered_trace *trace, u32 site, u32 callee)
{
	size_t nr_events = export->set->tables.count;
	u32 row = map__intern(
		&costs->rows,
		{ .function = export__function_of(export, site), .site = site, .callee = callee });

	costs->rows.data[row].value = (u32)(row * nr_events);
	vector__resize(&costs->periods, costs->rows.count * nr_events);
	costs->periods.data[row * nr_events + trace->table] += trace->weight.period;
}

/* Readers add up the calls into a function for its total, so only the outermost is counted. */
static void add_trace(const struct export *export, struct costs *costs,
		      const struct ordered_trace *trace)
{
	u32 stamp = (u32)vector__index(&export->traces, trace) + 1;

	for (size_t depth = 0; depth < trace->path.count; depth++) {
		u32 site = path__from_outside(trace->path, depth),
		    function = export__function_of(export, site);

		if (depth && costs->last_trace.data[function] != stamp)
			add_cost(export, costs, trace, path__from_outside(trace->path, depth - 1),
				 function);
		costs->last_trace.data[function] = stamp;
		costs->home_site.data[function] = site;
	}
	add_cost(export, costs, trace, trace->path.data[0], NO_ID);
}

static void add_file(const struct export *export, const char *label, u32 site, struct strbuf *out)
{
	strbuf__printf(out, "%s=", label);
	text__append_printable(out, export__file_of(export, site) ?: "???");
	strbuf__putc(out, '\n');
}

static void add_function(const struct export *export, struct costs *costs, const char *prefix,
			 u32 id, struct strbuf *out)
{
	const struct function *function = names__function(export->names, id);

	strbuf__printf(out, "%sob=", prefix);
	text__append_printable(out, function->object->path);
	strbuf__putc(out, '\n');
	add_file(export, *prefix ? "cfi" : "fl", costs->home_site.data[id], out);
	strbuf__printf(out, "%sfn=(%u)%s%s\n", prefix, id + 1, costs->has_named.data[id] ? "" : " ",
		       costs->has_named.data[id] ? "" : function->name);
	costs->has_named.data[id] = true;
}

static int compare_keys(const void *first, const void *second, void *context)
{
	const struct cost_key *a = first, *b = second;
	int order = COMPARE(a->function, b->function);

	order = order ?: COMPARE(a->site, b->site);
	return order ?: COMPARE(b->callee, a->callee);
}

/* A short name is a letter, and then letters and digits. Readers take underscores too. */
static void add_short_name(const char *name, struct strbuf *out)
{
	strbuf__puts(out, isalpha((u8)*name) ? " " : " e");
	for (const char *c = name; *c; c++)
		strbuf__putc(out, isalnum((u8)*c) ? *c : '_');
}

static void add_heading(const struct export *export, struct strbuf *out)
{
	strbuf__puts(out, "# callgrind format\nversion: 1\ncreator: prof " PROF_VERSION "\ncmd: ");
	text__append_printable(out, export->title);
	strbuf__puts(out, "\npositions: line");
	vector__for_each(hists, &export->set->tables) {
		strbuf__puts(out, "\nevent:");
		add_short_name(hists->info->name, out);
		strbuf__printf(out, " : %s%s", hists->info->name,
			       hists__count_time(hists)	   ? " (ns)"
			       : hists__count_bytes(hists) ? " (bytes)"
							   : "");
	}
	strbuf__puts(out, "\nevents:");
	vector__for_each(hists, &export->set->tables)
		add_short_name(hists->info->name, out);
	strbuf__puts(out, "\nsummary:");
	vector__for_each(hists, &export->set->tables)
		strbuf__printf(out, " %" PRIu64, hists->shown.period);
	strbuf__putc(out, '\n');
}

static void write_callgrind(struct export *export)
{
	SCOPED(costs) costs = { 0 };
	struct strbuf *out = &export->out;

	vector__resize(&costs.home_site, export->names->functions.count);
	vector__resize(&costs.last_trace, export->names->functions.count);
	vector__resize(&costs.has_named, export->names->functions.count);
	vector__for_each(trace, &export->traces)
		add_trace(export, &costs, trace);
	vector__sort(&costs.rows, compare_keys, NULL);

	add_heading(export, out);
	vector__for_each(row, &costs.rows) {
		const struct site *site = names__site(export->names, row->key.site);
		bool is_at_home = site->file != NO_ID &&
				  site->file == names__site(export->names,
							    costs.home_site.data[site->function])
							->file;
		u32 line = is_at_home ? (u32)site->line : 0;

		if (row == costs.rows.data || row[-1].key.function != row->key.function)
			add_function(export, &costs, "", row->key.function, out);
		if (row->key.callee != NO_ID) {
			/* For callgrind_annotate, a line with calls needs a cost of its own. */
			if (row == costs.rows.data || row[-1].key.site != row->key.site)
				strbuf__printf(out, "%u 0\n", line);
			add_function(export, &costs, "c", row->key.callee, out);
			strbuf__puts(out, "calls=1 0\n"); /* sampling cannot count calls */
		}
		strbuf__decimal(out, line, 0, ' ');
		for (size_t table = 0; table < export->set->tables.count; table++)
			strbuf__printf(out, " %" PRIu64, costs.periods.data[row->value + table]);
		strbuf__putc(out, '\n');
		export__flush_if_full(export);
	}
}

const struct export_format format_callgrind = { .name = "callgrind",
						.usual_path = "callgrind.out",
						.needs_lines = true,
						.write = write_callgrind };
