#include "builtin.h"

#include "util/base/choice.h"
#include "util/cli/reading.h"
#include "util/data/heap.h"
#include "util/data/output.h"
#include "util/hist/script-names.h"
#include "util/ui/diff.h"

enum {
	EXIT_REGRESSION = 3
};

struct diff {
	struct session_options input;
	struct filter filter;
	struct view_options view;
	struct diff_look look;
	const char *event;
	struct output_options picture;
	double fail_above; /* negative if it never fails */
	bool json;
	struct comparison comparison;
	struct script_matcher scripts;
};

static const struct diff defaults = {
	.view = { .branches = NO, .inlines = NO, .graph.style = GRAPH_NONE, .across_builds = true },
	.look.percent_limit = 0.1,
	.fail_above = -1,
	.picture = { .kind = OUTPUT_EXPORT, .mode = 0666 },
};

static struct error *set_compute(void *field, const char *argument)
{
	size_t choice;

	TRY(choice__find("way to compare", "ratio delta delta-abs", argument, &choice));
	*(bool *)field = choice == 0;
	return NULL;
}

#define SETTINGS struct diff

static const struct option_spec options[] = {
	CUSTOM('c', "compute", "KIND", look.as_ratio, set_compute,
	       "show each change as a delta or a ratio"),
	VALUE('s', "sort", "KEYS", view.sort,
	      "what to compare: sym (the default), dso, comm, srcline..."),
	VALUE('e', "event", "NAME", event, "the event to compare (default the first)"),
	VALUE(0, "percent-limit", "PERCENT", look.percent_limit,
	      "leave out smaller functions that did not change (default 0.1)"),
	SWITCH(0, "unscaled", comparison.never_scales,
	       "never correct for the machine's speed in each run"),
	VALUE(0, "fail-above", "PERCENT", fail_above,
	      "exit with 3 on a significant regression this large"),
	SWITCH('j', "json", json, "print JSON"),
	VALUE(0, "flame", "FILE", picture.path, "also draw a differential flame graph, as SVG"),
	SWITCH('f', "force", input.reader.force, "read other users' recordings too"),
	QUIET("print no headings"),
	IMPLIED(0, "stdio"),
	IMPLIED('p', "period"),
	IMPLIED('m', "modules"),
	LACKED('b', "baseline-only", "Functions that are new are marked (new)."),
	LACKED('F', "formula", "prof-diff(1) says how changes and margins are computed."),
	LACKED('D', "dump-raw-trace", "Use `prof report -D`."),
	LACKED(0, "stream cycles-hist",
	       "prof compares samples. `prof report -b` shows one recording's branches."),
	LACKED('t', "field-separator", "Use --json."),
	LACKED('o', "order",
	       "Rows are ordered by the size of the change. To write a picture, use --flame."),
	{ 0 },
};

static void diff__exit(struct diff *diff)
{
	comparison__exit(&diff->comparison);
	script_matcher__exit(&diff->scripts);
	filter__exit(&diff->filter);
	view_options__exit(&diff->view);
}

static struct error *add_run(struct diff *diff, enum side side, const struct hist_set *set)
{
	struct comparison *comparison = &diff->comparison;
	const struct hists *hists;

	TRY(comparison__choose_table(comparison, set, diff->event, &hists));
	if (!text__equal(hists->info->name, comparison->event))
		hint("%s has '%s', not '%s': they may not count the same things",
		     diff->input.reader.path, hists->info->name, comparison->event);
	comparison__add(comparison, side, set, hists);
	return NULL;
}

static bool has_only_heap(const struct event_table *events)
{
	vector__for_each(event, events)
		if (!event__is_heap(*event) && !attr__is_dummy(&(*event)->attr))
			return false;
	return event_table__find_heap(events);
}

static struct error *add_recording(struct diff *diff, enum side side, const char *path)
{
	AUTO(session) *session = NULL;
	SCOPED(layout) layout = { 0 };

	diff->input.reader.path = path;
	TRY(input__open_session(&diff->input, &diff->filter, &session));
	if (!diff->event && !diff->comparison.event)
		view_options__suit_recording(&diff->view, session->header);
	/* The peak grows both with what leaks and with what is needed. */
	if (!diff->view.heap.view && !diff->event && !diff->comparison.event &&
	    has_only_heap(&session->header->events))
		diff->view.heap.view = HEAP_PEAK;
	TRY(error__prefix(
		layout__init(&layout, &diff->view, &diff->filter, session->header, "name"), "%s",
		path));
	comparison__ask(&layout.analysis.measures);
	diff->picture.mode &= reader__input(session->reader)->mode;

	AUTO(analysis) *analysis = analysis__new(session, &layout.analysis);

	analysis__read_all(analysis);
	TRY(reader__verdict(session->reader));
	script_matcher__rename(&diff->scripts, &analysis->names);
	analysis__sort(analysis);
	return error__prefix(add_run(diff, side, analysis->hists), "%s", path);
}

static struct error *add_recordings(struct diff *diff, char **operands)
{
	char *const usual[] = { "perf.data.old", "perf.data", NULL };
	char *const *paths = operands[0] ? operands : usual;
	size_t count = (size_t)countargv(paths), divider = 0;

	while (divider < count && !text__equal(paths[divider], "vs"))
		divider++;
	if (divider == count ? count != 2 : !divider || divider + 1 == count)
		return error__usage(
			"diff takes OLD NEW, or for several recordings a side, OLD... vs NEW...");
	for (size_t i = 0; i < count; i++)
		if (i != divider)
			TRY(add_recording(diff,
					  i < (divider == count ? 1 : divider) ? BEFORE : AFTER,
					  paths[i]));
	return NULL;
}

static struct error *draw(const struct diff *diff)
{
	SCOPED(output) output = { 0 };
	SCOPED(strbuf) picture = { 0 };

	diff__draw(&diff->comparison, &picture);
	TRY(output__create(&output, &diff->picture));
	TRY(output__write(&output, picture.data, picture.count));
	return output__put_in_place(&output);
}

static void note_coarse_sampling(const struct diff *diff)
{
	const struct change *all = &diff->comparison.all.self;

	if (diff->comparison.is_of_heap && all->before > 0 &&
	    100 * all->margin > MAX(diff->fail_above, 1) * all->before)
		hint("a growth of the total by up to %.0f%% would pass as noise: to narrow that, record with a smaller --heap-interval",
		     100 * all->margin / all->before);
}

static struct error *judge(const struct diff *diff)
{
	const struct compared *worst =
		comparison__find_regression(&diff->comparison, diff->fail_above);

	if (!worst) {
		note_coarse_sampling(diff);
		return NULL;
	}
	return error__exit_status(error__new("%s has regressed significantly, by more than %g%%",
					     worst->name, diff->fail_above),
				  EXIT_REGRESSION);
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(diff) diff = defaults;
	SCOPED(strbuf) text = { 0 };

	TRY(invocation__parse(invocation, &diff));
	TRY(view_options__check(&diff.view));
	if (diff.picture.path)
		TRY(output__check(&diff.picture));
	diff.comparison.keeps_tree = diff.picture.path;
	diff.view.no_headings = diff.look.no_headings = diagnostics__are_quiet();
	diff.look.has_colour = colour__is_wanted(UNDECIDED);
	TRY(add_recordings(&diff, invocation->arguments));
	comparison__conclude(&diff.comparison);
	if (diff.picture.path)
		TRY(draw(&diff));
	if (diff.json)
		diff__print_json(&diff.comparison, &text);
	else
		diff__print_table(&diff.comparison, &diff.look, &text);
	strbuf__flush(&text, stdout);
	fflush(stdout);
	diff__advise(&diff.comparison);
	return diff.fail_above >= 0 ? judge(&diff) : NULL;
}

const struct command cmd_diff = {
	.name = "diff",
	.summary = "Compare recordings, and tell changes from noise",
	.operands = "[OLD NEW | OLD... vs NEW...]",
	.groups =
		(const struct option_group[]){
			OWN_GROUP("Comparison", options),
			GROUP("Names", symbol, input.symbols),
			GROUP("Stacks", frame, view),
			GROUP("After record --off-cpu", waiting, view),
			GROUP("After record --heap", heap_view, view.heap),
			GROUP("Filters", filter, filter),
			{ 0 },
		},
	.run = run,
};
