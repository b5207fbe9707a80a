#include "builtin.h"

#include "util/cli/reading.h"
#include "util/ui/annotated-text.h"
#include "util/ui/browser/browser.h"

struct annotate {
	struct session_options input;
	struct filter filter;
	struct annotated_options look;
	const char *symbol;
	bool stdio, tui;
	struct view_options view;

	struct session *session;
	struct layout layout;
	struct analysis *analysis;
	hists_group columns;
	struct routines routines;
};

static const struct view_options plain_view = {
	.children = NO,
	.branches = NO,
	.inlines = NO,
	.graph.style = GRAPH_NONE,
};

#define SETTINGS struct annotate

static const struct option_spec options[] = {
	VALUE('s', "symbol", "NAME", symbol, "the function, as the operand names it"),
	SWITCH(0, "stdio", stdio, "print text, even on a terminal"),
	SWITCH(0, "tui", tui, "browse, which is the default on a terminal"),
	OPTIONAL(0, "stdio-color", "WHEN", view.colour, option__set_colour,
		 "always, never or auto"),
	SWITCH('l', "print-line", look.shows_summary, "list the hottest source lines first"),
	SWITCH('P', "full-paths", look.shows_full_paths, "show source files with their folders"),
	SWITCH(0, "by-line", look.by_line, "show the source, with each line's whole cost"),
	SWITCH('n', "show-nr-samples", look.shows_samples, "show numbers of samples"),
	SWITCH(0, "show-total-period", look.shows_period, "show numbers of events"),
	VALUE(0, "percent-limit", "PERCENT", look.percent_limit,
	      "fold the stretches that are colder"),
	SWITCH(0, "stdio2", stdio, NULL),
	IMPLIED(0, "group skip-missing skip-empty"),
	IMPLIED('m', "modules"),
	LACKED('D', "dump-raw-trace", "Use `prof report -D`."),
	LACKED(0, "itrace", "prof does not decode hardware traces."),
	LACKED(0, "data-type code-with-type type-stat insn-stat",
	       "prof has no views of memory access. --by-line shows the source of each cost."),
	{ 0 },
};

static void annotate__exit(struct annotate *annotate)
{
	routines__exit(&annotate->routines);
	vector__free(&annotate->columns);
	analysis__delete(annotate->analysis);
	layout__exit(&annotate->layout);
	session__delete(annotate->session);
	filter__exit(&annotate->filter);
}

/* A script's function that only calls native code has no Self, unless that code is left out. */
static struct error *advise_on_scripts(const struct annotate *annotate, struct error *error)
{
	if (!error || !error->remedy || annotate->filter.frames != SHOW_FOLDED ||
	    !annotate->session->objects->has_scripts)
		return error;

	AUTO_FREE char *first = TAKE(error->remedy);

	return error__remedy(
		error,
		"%s With --frames script, a script's function has those of the native code that it calls.",
		first);
}

static struct error *keep_named(struct annotate *annotate)
{
	bool is_inlined;

	TRY(advise_on_scripts(annotate,
			      routines__keep_named(&annotate->routines, annotate->symbol,
						   annotate->session->pool, &is_inlined)));
	if (is_inlined)
		hint("%s is inlined, so the functions that hold its code are shown",
		     annotate->symbol);
	return NULL;
}

static struct error *find_routines(struct annotate *annotate)
{
	struct analysis_options *wanted = &annotate->layout.analysis;

	TRY(layout__init(&annotate->layout, &annotate->view, &annotate->filter,
			 annotate->session->header, annotate->tui ? "dso,sym" : ""));
	wanted->hists.instructions = true;
	if (annotate->symbol)
		wanted->details |= DETAIL_ALIASES;
	if (annotate->tui)
		browser__ask(wanted);
	annotate->analysis = analysis__new(annotate->session, wanted);
	analysis__read_all(annotate->analysis);
	analysis__sort(annotate->analysis);
	input__note_misses(annotate->analysis);
	hist_set__list_events(annotate->analysis->hists, &annotate->columns);
	routines__find(annotate->analysis->hists, &annotate->columns, &annotate->routines);
	if (annotate->symbol)
		return keep_named(annotate);
	return annotate->routines.count ? NULL : error__new("there are no samples to annotate");
}

static struct error *print_all(const struct annotate *annotate)
{
	SCOPED(annotated_text) text = { .options = &annotate->look, .columns = &annotate->columns };
	const struct strlist *skipped = &text.skipped;
	SCOPED(pager) pager = { 0 };

	text.pool = annotate->session->pool;
	text.has_colour = annotate->layout.has_colour;
	pager__start(&pager);
	TRY(annotated_text__print(&text, &annotate->routines, stdout));
	pager__exit(&pager);
	fflush(stdout);

	if (skipped->count == annotate->routines.count)
		return error__new("%s", skipped->data[0]);
	if (skipped->count)
		notice("%s (%zu function%s left out)", skipped->data[0], skipped->count,
		       text__plural(skipped->count));
	for (size_t i = 0; i < text.notes.count; i++)
		hint("%s", text.notes.data[i]);
	return NULL;
}

static struct error *browse(struct annotate *annotate)
{
	const struct routine *first = annotate->symbol ? &annotate->routines.data->routine : NULL;

	return browser__run(&(struct browser_options){ .layout = &annotate->layout,
						       .analysis = annotate->analysis,
						       .look = &annotate->look,
						       .first_routine = first });
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(annotate) annotate = { .view = plain_view };

	TRY(invocation__parse(invocation, &annotate));
	if (invocation->arguments[0] && (invocation->arguments[1] || annotate.symbol))
		return error__usage("annotate takes one function");
	annotate.symbol = annotate.symbol ?: invocation->arguments[0];
	annotate.tui |= browser__is_available() && !annotate.stdio && !annotate.look.shows_summary;
	annotate.view.no_headings = diagnostics__are_quiet();
	TRY(input__open_session(&annotate.input, &annotate.filter, &annotate.session));
	TRY(find_routines(&annotate));
	TRY(annotate.tui ? browse(&annotate) : print_all(&annotate));
	return reader__verdict(annotate.session->reader);
}

const struct command cmd_annotate = {
	.name = "annotate",
	.summary = "Show where within functions the samples fell",
	.operands = "[function]",
	.groups =
		(const struct option_group[]){
			INPUT_GROUPS(input),
			OWN_GROUP("Listing", options),
			GROUP("Listing", code, look),
			GROUP("After record --heap", heap_view, view.heap),
			GROUP("Filters", filter, filter),
			{ 0 },
		},
	.run = run,
};
