#include "builtin.h"

#include "util/cli/reading.h"
#include "util/ui/browser/browser.h"

enum {
	ROUTINES_AT_ONCE = 4096
};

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
	sampled_routines routines;
	struct annotator annotator;
	struct sources sources;
	struct strlist skipped; /* why, for each routine that could not be shown */
	struct pager pager;
};

#define SETTINGS struct annotate

static const struct option_spec options[] = {
	VALUE('s', "symbol", "NAME", symbol, "the function, as the operand names it"),
	SWITCH(0, "stdio", stdio, "print text, even on a terminal"),
	SWITCH(0, "tui", tui, "browse, which is the default on a terminal"),
	OPTIONAL(0, "stdio-color", "WHEN", view.colour, option__set_colour,
		 "always, never or auto"),
	SWITCH('l', "print-line", look.shows_summary, "list the hottest source lines first"),
	SWITCH(0, "by-line", look.by_line, "show the source, with each line's whole cost"),
	SWITCH('n', "show-nr-samples", look.shows_samples, "show numbers of samples"),
	SWITCH(0, "show-total-period", look.shows_period, "show numbers of events"),
	VALUE(0, "percent-limit", "PERCENT", look.percent_limit,
	      "fold the stretches that are colder"),
	SWITCH(0, "stdio2", stdio, NULL),
	IMPLIED(0, "group"),
	IMPLIED(0, "skip-missing"),
	LACKED(0, "objdump", "prof disassembles by itself."),
	LACKED('P', "full-paths", "`prof report -s srcfile` lists the files."),
	LACKED(0, "data-type", "prof has no views of memory access."),
	{ 0 },
};

static void annotate__exit(struct annotate *annotate)
{
	pager__exit(&annotate->pager);
	strlist__exit(&annotate->skipped);
	sources__exit(&annotate->sources);
	annotator__exit(&annotate->annotator);
	routines__free(&annotate->routines);
	vector__free(&annotate->columns);
	analysis__delete(annotate->analysis);
	layout__exit(&annotate->layout);
	session__delete(annotate->session);
	filter__exit(&annotate->filter);
}

static struct error *keep_named(sampled_routines *routines, const char *name)
{
	SCOPED(strlist) others = { 0 };
	size_t kept = 0;

	vector__for_each(sampled, routines) {
		if (routine__is_named(&sampled->routine, name)) {
			routines->data[kept++] = *sampled;
			continue;
		}
		strlist__add(&others, sampled->routine.name);
		vector__free(&sampled->hits);
	}
	routines->count = kept;
	if (kept)
		return NULL;

	struct error *error = error__new("no function named '%s' has samples", name);

	return text__suggest(
		others.count ? error__remedy(error, "The hottest is '%s'.", others.data[0]) : error,
		name, &others);
}

static struct error *find_routines(struct annotate *annotate)
{
	struct analysis_options *wanted = &annotate->layout.analysis;

	TRY(layout__init(&annotate->layout, &annotate->view, &annotate->filter,
			 annotate->session->header, annotate->tui ? "dso,sym" : ""));
	wanted->hists.instructions = true;
	if (annotate->tui)
		browser__ask(wanted);
	annotate->analysis = analysis__new(annotate->session, wanted);
	analysis__read_all(annotate->analysis);
	analysis__sort(annotate->analysis);
	hist_set__list_events(annotate->analysis->hists, &annotate->columns);
	routines__find(annotate->analysis->hists, &annotate->columns, &annotate->routines);
	if (annotate->symbol)
		return keep_named(&annotate->routines, annotate->symbol);
	return annotate->routines.count ? NULL : error__new("there are no samples to annotate");
}

static struct error *print_some(struct annotate *annotate, size_t first, size_t count,
				bool has_colour)
{
	AUTO_FREE struct annotation *annotations = NEW_ARRAY(struct annotation, count);
	struct error *error = annotator__run(&annotate->annotator, &annotate->columns,
					     annotate->routines.data + first, count, annotations);
	SCOPED(strbuf) text = { 0 };

	for (struct annotation *annotation = annotations; annotation < annotations + count;
	     annotation++) {
		if (annotation->absence)
			vector__push(
				&annotate->skipped,
				format_new("cannot show %s in %s: %s", annotation->routine.name,
					   annotation->routine.object->name, annotation->absence));
		else if (!error && !ferror(stdout))
			annotated__print(annotation, &annotate->look, &annotate->sources,
					 has_colour, &text);
		strbuf__flush(&text, stdout);
		annotation__exit(annotation);
	}
	return error;
}

static struct error *print_all(struct annotate *annotate)
{
	const struct strlist *skipped = &annotate->skipped;
	bool has_colour = annotate->layout.has_colour;
	SCOPED(strlist) notes = { 0 };

	pager__start(&annotate->pager);
	for (size_t first = 0; first < annotate->routines.count && !ferror(stdout);
	     first += ROUTINES_AT_ONCE)
		TRY(print_some(annotate, first,
			       MIN(annotate->routines.count - first, ROUTINES_AT_ONCE),
			       has_colour));
	pager__exit(&annotate->pager);
	fflush(stdout);

	if (skipped->count == annotate->routines.count)
		return error__new("%s", skipped->data[0]);
	if (skipped->count)
		notice("%s (%zu function%s left out)", skipped->data[0], skipped->count,
		       text__plural(skipped->count));
	sources__explain(&annotate->sources, &notes);
	for (size_t i = 0; i < notes.count && !annotate->input.reader.quiet; i++)
		notice("%s", notes.data[i]);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(annotate)
	annotate = {
		.view = { .children = NO, .branches = NO, .inlines = NO, .graph.style = GRAPH_NONE }
	};

	TRY(invocation__parse(invocation, &annotate));
	if (invocation->arguments[0] && (invocation->arguments[1] || annotate.symbol))
		return error__usage("annotate takes one function");
	annotate.symbol = annotate.symbol ?: invocation->arguments[0];
	annotate.tui |= browser__is_available() && !annotate.stdio && !annotate.look.shows_summary;
	annotate.view.quiet = annotate.input.reader.quiet;
	TRY(input__open_session(&annotate.input, &annotate.filter, &annotate.session));
	TRY(find_routines(&annotate));

	const struct annotated_options *look = &annotate.look;

	annotate.sources.options = look->sources;
	annotate.annotator =
		(struct annotator){ annotate.session->pool, look->syntax,
				    look->hides_source && !look->by_line && !look->shows_summary };
	if (annotate.tui)
		TRY(browser__run(&(struct browser_options){
			&annotate.layout, annotate.analysis, &annotate.look, NULL,
			annotate.symbol ? &annotate.routines.data->routine : NULL }));
	else
		TRY(print_all(&annotate));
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
			GROUP("Filters", filter, filter),
			{ 0 },
		},
	.run = run,
};
