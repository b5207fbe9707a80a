#include "util/ui/diff.h"

#include "util/base/json.h"
#include "util/export/flame-picture.h"
#include "util/ui/terminal.h"

#define LARGE_CHANGE_PERCENT 10

static const char *presence(const struct compared *function)
{
	return !function->is_in[BEFORE] ? "new" : !function->is_in[AFTER] ? "vanished" : NULL;
}

static double share(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

struct unit {
	double size; /* how many events a printed 1 stands for */
	const char *remark;
};

static struct unit choose_unit(const struct comparison *comparison)
{
	const struct change *all = &comparison->all.self;

	if (comparison->counts_time)
		return (struct unit){ .size = 1e6, .remark = ", in ms" };
	if (comparison->counts_bytes && MAX(all->before, all->after) >= 16 * MIB)
		return (struct unit){ .size = MIB, .remark = ", in MiB" };
	if (comparison->counts_bytes)
		return (struct unit){ .size = KIB, .remark = ", in KiB" };
	if (all->before >= 1e8)
		return (struct unit){ .size = 1e6, .remark = ", in millions" };
	return (struct unit){ .size = 1, .remark = "" };
}

struct printer {
	const struct comparison *comparison;
	const struct diff_look *look;
	struct unit unit;
	struct strbuf *out;
};

static void print_change(const struct printer *printer, const struct change *change)
{
	const char *colour = !printer->look->has_colour || !change__is_significant(change) ? NULL
			     : change__delta(change) > 0 ? COLOUR_RED
							 : COLOUR_GREEN;
	struct strbuf *out = printer->out;

	strbuf__printf(out, "%11.1f %11.1f %s", change->before / printer->unit.size,
		       change->after / printer->unit.size, colour ?: "");
	if (!printer->look->as_ratio)
		strbuf__printf(out, "%+11.1f +-%-9.1f", change__delta(change) / printer->unit.size,
			       change->margin / printer->unit.size);
	else if (change->before > 0)
		strbuf__printf(out, "%10.3fx +-%-9.3f", change->after / change->before,
			       change->margin / change->before);
	else
		strbuf__printf(out, "%11s %11s", "-", "");
	strbuf__puts(out, colour ? COLOUR_RESET : "");
}

static void print_function(const struct printer *printer, const struct compared *function)
{
	const struct comparison *comparison = printer->comparison;
	const struct change *all =
		function == &comparison->all ? &function->self : &comparison->whole;

	strbuf__printf(printer->out, "  %6.2f%% %6.2f%% ",
		       share(function->self.before, all->before),
		       share(function->self.after, all->after));
	print_change(printer, &function->self);
	if (comparison->has_stacks)
		print_change(printer, &function->total);
	strbuf__printf(printer->out, " %s", function->name);
	if (presence(function))
		strbuf__printf(printer->out, "  (%s)", presence(function));
	strbuf__putc(printer->out, '\n');
}

static void print_heading(const struct printer *printer)
{
	const struct comparison *comparison = printer->comparison;
	const char *change = printer->look->as_ratio ? "Ratio" : "Change";
	struct strbuf *out = printer->out;

	strbuf__printf(out, "# Event '%s'%s; means of %zu old and %zu new recording%s\n",
		       comparison->event, printer->unit.remark, comparison->nr_runs[BEFORE],
		       comparison->nr_runs[AFTER], text__plural(comparison->nr_runs[AFTER]));
	strbuf__printf(
		out,
		"# The intervals hold together with %.0f%% confidence, over all %zu functions.\n",
		100 * (1 - FALSE_ALARM_CHANCE), comparison->functions.count);
	if (comparison->speed_spread > 0)
		strbuf__printf(
			out,
			"# The machine's speed varied by %.0f%% between runs. Functions are scaled to its mean; [total] is not.\n",
			100 * comparison->speed_spread);
	strbuf__printf(out, "#\n# %7s %7s %11s %11s %11s %11s", "Old", "New", "Old self",
		       "New self", change, "");
	if (comparison->has_stacks)
		strbuf__printf(out, "%11s %11s %11s %11s", "Old total", "New total", change, "");
	strbuf__printf(out, " %.*s\n", (int)comparison->title.count, comparison->title.data ?: "");
}

static void print_section(const struct printer *printer, bool has_changed, const char *title)
{
	const struct comparison *comparison = printer->comparison;
	const struct change *all = &comparison->whole;
	size_t nr_shown = 0;

	if (!printer->look->no_headings)
		strbuf__printf(printer->out, "#\n# %s\n", title);
	if (compared__has_changed(&comparison->all) == has_changed) {
		print_function(printer, &comparison->all);
		nr_shown++;
	}
	vector__for_each(function, &comparison->functions) {
		double largest = MAX(share(function->total.before, all->before),
				     share(function->total.after, all->after));

		if (compared__has_changed(function) == has_changed &&
		    (has_changed || largest >= printer->look->percent_limit)) {
			print_function(printer, function);
			nr_shown++;
		}
	}
	if (!nr_shown && !printer->look->no_headings)
		strbuf__puts(printer->out, "#   none\n");
}

void diff__print_table(const struct comparison *comparison, const struct diff_look *look,
		       struct strbuf *out)
{
	struct printer printer = {
		.comparison = comparison, .look = look, .unit = choose_unit(comparison), .out = out
	};

	if (!look->no_headings)
		print_heading(&printer);
	print_section(&printer, true, "Significant changes");
	print_section(&printer, false, "Within the noise");
}

void diff__advise(const struct comparison *comparison)
{
	const size_t *nr_runs = comparison->nr_runs;
	const struct change *all = &comparison->all.self;

	if (nr_runs[BEFORE] + nr_runs[AFTER] == 2)
		hint("with one recording a side, run-to-run noise is unmeasured: the intervals cover sampling noise alone. Give several, as OLD... vs NEW...");
	else if (!change__is_significant(all) && all->before > 0 &&
		 100 * fabs(change__delta(all)) >= LARGE_CHANGE_PERCENT * all->before)
		hint("the total moved by %+.0f%%, but the runs are too few or too unlike to be sure of it: record more",
		     100 * change__delta(all) / all->before);
}

static void add_json_change(struct json *json, const char *key, const struct change *change,
			    const struct change *all)
{
	double delta = change__delta(change);

	json__begin_object(json, key);
	json__real(json, "old", change->before);
	json__real(json, "new", change->after);
	json__real(json, "old_percent", share(change->before, all->before));
	json__real(json, "new_percent", share(change->after, all->after));
	json__real(json, "delta", delta);
	json__real(json, "ratio", change->before > 0 ? change->after / change->before : NAN);
	json__begin_array(json, "interval");
	json__real(json, NULL, delta - change->margin);
	json__real(json, NULL, delta + change->margin);
	json__end_array(json);
	json__bool(json, "significant", change__is_significant(change));
	json__end_object(json);
}

static void add_json_function(struct json *json, const struct comparison *comparison,
			      const struct compared *function)
{
	json__begin_object(json, NULL);
	json__text(json, "name", function->name);
	json__text(json, "status", presence(function) ?: "both");
	json__bool(json, "significant", compared__has_changed(function));
	add_json_change(json, "self", &function->self, &comparison->whole);
	if (comparison->has_stacks)
		add_json_change(json, "children", &function->total, &comparison->whole);
	else
		json__null(json, "children");
	json__end_object(json);
}

void diff__print_json(const struct comparison *comparison, struct strbuf *out)
{
	struct json json = json__begin_line(out);

	json__text(&json, "event", comparison->event);
	json__text(&json, "unit",
		   comparison->counts_time    ? "ns"
		   : comparison->counts_bytes ? "bytes"
					      : "count");
	json__int(&json, "old_recordings", (s64)comparison->nr_runs[BEFORE]);
	json__int(&json, "new_recordings", (s64)comparison->nr_runs[AFTER]);
	json__bool(&json, "run_to_run_noise_measured",
		   comparison->nr_runs[BEFORE] + comparison->nr_runs[AFTER] > 2);
	json__real(&json, "speed_spread_percent",
		   comparison->speed_spread > 0 ? 100 * comparison->speed_spread : NAN);
	add_json_change(&json, "total", &comparison->all.self, &comparison->all.self);
	json__begin_array(&json, "functions");
	vector__for_each(function, &comparison->functions)
		add_json_function(&json, comparison, function);
	json__end_array(&json);
	json__end_line(&json);
}

/* From white for no change, to full colour at +50% or -33%. */
static u32 colour_of(double before, double after)
{
	double strength = before > 0 ? MIN(fabs(log(after / before)) / log(1.5), 1) : 1;
	u32 pale = 238 - (u32)(130 * strength);

	return after > before ? 0xf40000 | pale << 8 | pale
			      : pale << 16 | (pale + 238) / 2 << 8 | 0xf4;
}

/* Node 0 of the picture is "all", so its others are those of the tree, plus one. */
static u32 describe_change(const void *context, u32 node, struct strbuf *remark)
{
	const struct comparison *comparison = context;
	double before = comparison->whole.before, after = comparison->whole.after;

	if (node) {
		const u64 *total = comparison->periods.data[node - 1].total;

		before *= (double)total[BEFORE] / (double)MAX(comparison->tree_total[BEFORE], 1);
		after *= (double)total[AFTER] / (double)MAX(comparison->tree_total[AFTER], 1);
	}
	if (before > 0)
		strbuf__printf(remark, "%+.1f%%", share(after - before, before));
	else
		strbuf__puts(remark, "new");
	return colour_of(before, after);
}

void diff__draw(const struct comparison *comparison, struct strbuf *out)
{
	AUTO_FREE char *title = format_new(
		"%s: widths are the new profile's; red grew, blue shrank", comparison->event);
	SCOPED(flame_picture) picture = { .title = title, .describe = describe_change };

	picture.context = comparison;
	vector__push(&picture.nodes,
		     { .parent = NO_ID, .name = "all", .weight = comparison->tree_total[AFTER] });
	for (size_t id = 0; id < comparison->tree.nodes.count; id++) {
		const struct stack_node *node = &comparison->tree.nodes.data[id].key;

		vector__push(&picture.nodes,
			     { .parent = node->parent + 1,
			       .name = interner__str(&comparison->names, node->function),
			       .weight = comparison->periods.data[id].total[AFTER] });
	}
	flame_picture__draw(&picture, out);
}
