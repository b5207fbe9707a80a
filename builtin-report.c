#include "builtin.h"

#include "util/base/choice.h"
#include "util/cli/mem-events.h"
#include "util/cli/reading.h"
#include "util/ui/browser/browser.h"
#include "util/ui/describe.h"
#include "util/ui/dump.h"
#include "util/ui/longest-waits.h"
#include "util/ui/overview.h"
#include "util/ui/table.h"
#include "util/ui/tasks.h"
#include "util/ui/thread-counts.h"
#include "util/ui/trust.h"

struct report {
	struct session_options input;
	struct filter filter;
	struct view_options view;
	struct annotated_options look;
	bool stdio, tui;
	bool header, header_only, stats, dump, tasks, maps, thread_counts, quality;
	bool has_raw_counts;
	u64 nr_longest;

	struct session *session;
	struct pager pager;
};

static struct error *set_pretty(void *field, const char *argument)
{
	size_t choice;

	TRY(choice__find("style", "normal raw", argument, &choice));
	*(bool *)field = choice;
	return NULL;
}

static struct error *set_longest(void *field, const char *argument)
{
	TRY(number__parse(argument ?: "10", field));
	return option__check_positive(*(u64 *)field);
}

#define SETTINGS struct report

static const struct option_spec options[] = {
	SWITCH(0, "stdio", stdio, "print text, even on a terminal"),
	SWITCH(0, "tui", tui, "browse, which is the default on a terminal"),
	SWITCH(0, "header", header, "describe the recording first"),
	SWITCH(0, "header-only", header_only, "only describe the recording"),
	SWITCH(0, "stats", stats, "only count its records"),
	SWITCH('D', "dump-raw-trace", dump, "print every record"),
	SWITCH(0, "tasks", tasks, "show the process tree"),
	SWITCH(0, "mmaps", maps, "show the tree with each process's maps"),
	SWITCH('T', "threads", thread_counts, "add each thread's totals, from `record -s`"),
	CUSTOM(0, "pretty", "STYLE", has_raw_counts, set_pretty,
	       "raw: one line per thread and event"),
	SWITCH(0, "quality", quality, "show in full how far the profile can be trusted"),
	OPTIONAL(0, "longest", "N", nr_longest, set_longest,
		 "list the N longest waits (default 10), with their times and stacks"),
	SWITCH(0, "mem-mode", view.memory_mode,
	       "memory accesses by their latency, as `prof mem report`"),
	IMPLIED(0, "skip-empty"),
	IMPLIED('m', "modules"),
	LACKED('I', "show-info", "Use --header."),
	LACKED(0, "gtk", "`prof flame` makes a page for a web browser."),
	LACKED(0, "symbol-filter", "Use --focus REGEX, or --symbols."),
	LACKED(0, "itrace", "prof does not decode hardware traces."),
	LACKED(0, "latency parallelism",
	       "`prof flame` shows the threads along time, and --wall counts waits."),
	LACKED(0, "samples", "`prof script` prints single samples."),
	LACKED(0, "socket-filter", "Give the socket's CPUs to --cpu."),
	LACKED(0, "show-ref-call-graph", "Record every event with stacks."),
	LACKED(0, "total-cycles", "Use -b -s symbol_from,symbol_to,cycles."),
	LACKED(0, "disable-order", "-D prints the records in the order of the file."),
	{ 0 },
};

static void report__exit(struct report *report)
{
	pager__exit(&report->pager);
	session__delete(report->session);
	filter__exit(&report->filter);
	view_options__exit(&report->view);
}

/* Whether the view is about the recording itself, rather than about its samples. */
static bool is_about_records(const struct report *report)
{
	return report->header_only || report->stats || report->dump || report->tasks ||
	       report->maps;
}

static bool no_event(const struct event *event)
{
	return false;
}

static struct error *show_records(struct report *report)
{
	struct session *session = report->session;

	while (!report->header_only && !ferror(stdout) && session__next(session))
		;
	if (report->tasks || report->maps)
		tasks__print_tree(session->machine, report->maps, stdout);
	else if (!report->header_only)
		describe__counts(session->header, session__counts(session), stdout);
	pager__exit(&report->pager);
	return reader__verdict(session->reader);
}

static struct error *check_thread_counts(const struct report *report)
{
	vector__for_each(event, &report->session->header->events)
		if ((*event)->attr.inherit_stat)
			return NULL;
	return error__remedy(error__new("the recording has no per-thread counts"),
			     "Record with `prof record -s` to get them.");
}

static void print_profile(struct report *report, const struct layout *layout,
			  struct analysis *analysis)
{
	if (!report->view.no_headings)
		printf("# Total Lost Samples: %" PRIu64 "\n#\n",
		       scan_counts__lost(session__counts(report->session)));
	if (!table__print_all(layout, analysis, 0, stdout) && !report->thread_counts)
		notice("%s", session__counts(report->session)->by_type[PERF_RECORD_SAMPLE]
				     ? "no samples pass the filters"
				     : "the recording has no samples");
	if (report->thread_counts && analysis->thread_counts.rows.count)
		thread_counts__print(&analysis->thread_counts, &report->session->header->events,
				     report->has_raw_counts, stdout);
}

static void print_quality(const struct analysis *analysis)
{
	SCOPED(quality) quality = { 0 };

	analysis__measure_quality(analysis, &quality);
	trust__print_table(&quality, stdout);
}

static void start_text(struct report *report)
{
	pager__start(&report->pager);
	if (report->header || report->header_only)
		describe__header(report->session->header, reader__input(report->session->reader),
				 stdout);
}

/* Options that only make sense for text ask for text. */
static bool wants_browser(const struct report *report)
{
	return report->tui ||
	       (browser__is_available() && !report->stdio && !report->header &&
		!report->thread_counts && !report->quality && !report->view.separator &&
		!report->view.widths.count && !report->view.no_headings);
}

static struct error *browse(struct report *report, struct layout *layout)
{
	browser__ask(&layout->analysis);

	AUTO(analysis) *analysis = analysis__new(report->session, &layout->analysis);

	TRY(input__read_all(analysis, &report->view));
	analysis__sort(analysis);
	if (analysis->profile.tallies.count)
		TRY(browser__run(&(struct browser_options){
			.layout = layout, .analysis = analysis, .look = &report->look }));
	else
		notice("there are no samples to show");
	return input__conclude(analysis, false);
}

static struct error *show_longest_waits(struct report *report, struct layout *layout)
{
	TRY(time_view__check(OFF_CPU, &report->session->header->events));
	longest_waits__ask(&layout->analysis);

	AUTO(analysis) *analysis = analysis__new(report->session, &layout->analysis);

	TRY(input__read_all(analysis, &report->view));
	analysis__sort(analysis);
	start_text(report);
	if (!longest_waits__print(analysis, report->nr_longest, stdout))
		notice("no waits pass the filters; --idle adds those of idle threads");
	pager__exit(&report->pager);
	return input__conclude(analysis, true);
}

static struct error *show_profile(struct report *report)
{
	SCOPED(layout) layout = { 0 };

	view_options__suit_recording(&report->view, report->session->header);
	if (!report->view.memory_mode)
		view_options__choose_overview(&report->view, &report->filter,
					      !wants_browser(report));
	TRY(layout__init(&layout, &report->view, &report->filter, report->session->header,
			 "comm,dso,sym"));
	if (report->nr_longest)
		return show_longest_waits(report, &layout);
	if (wants_browser(report))
		return browse(report, &layout);
	layout.analysis.stacks |= report->quality;
	layout.analysis.inlines &= !report->quality;

	AUTO(analysis) *analysis = analysis__new(report->session, &layout.analysis);

	TRY(input__read_all(analysis, &report->view));
	if (!report->quality)
		analysis__sort(analysis);
	start_text(report);
	if (report->quality)
		print_quality(analysis);
	else
		print_profile(report, &layout, analysis);
	pager__exit(&report->pager);
	TRY(input__conclude(analysis, !report->quality));
	return report->thread_counts ? check_thread_counts(report) : NULL;
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(report) report = { .view = VIEW_OPTIONS_DEFAULT };

	report.view.memory_mode = invocation->command == &cmd_mem_report;
	TRY(invocation__parse(invocation, &report));
	TRY(view_options__check(&report.view));
	report.view.no_headings = diagnostics__are_quiet();
	report.input.keeps_dead_threads = report.tasks || report.maps;
	report.input.reader.wants_samples = is_about_records(&report) ? no_event : NULL;
	if (report.dump) {
		pager__start(&report.pager);
		report.input.reader.observer = dump__print;
	}
	TRY(input__open_session(&report.input, &report.filter, &report.session));
	if (!is_about_records(&report))
		return show_profile(&report);
	start_text(&report);
	return show_records(&report);
}

const struct command cmd_report = {
	.name = "report",
	.summary = "Show where the time went",
	.groups =
		(const struct option_group[]){
			INPUT_GROUPS(input),
			GROUP("Table", view, view),
			GROUP("Stacks", frame, view),
			GROUP("After record --off-cpu", waiting, view),
			GROUP("After record --off-cpu", critical, view),
			GROUP("After record --heap", heap_view, view.heap),
			GROUP("Filters", filter, filter),
			OWN_GROUP("Other views", options),
			GROUP("Annotation in the browser", code, look),
			{ 0 },
		},
	.run = run,
};

/* Loads and stores have a table each anyway. */
static struct error *check_types(void *field, const char *argument)
{
	enum access_type types = 0;

	return access_types__parse(&types, argument);
}

static const struct option_spec mem_options[] = {
	SWITCH('p', "phys-data", view.shows_physical, "add a column of physical addresses"),
	VALUE('x', "field-separator", "TEXT", view.separator,
	      "put this between columns, with no padding"),
	WHOLE('t', "type", "TYPES", check_types, NULL),
	SWITCH(0, "stdio", stdio, "print text, even on a terminal"),
	SWITCH(0, "tui", tui, "browse, which is the default on a terminal"),
	LACKED('D', "dump-raw-samples", "Use `prof script -F +addr,+data_src,+weight`."),
	LACKED('T', "type-profile", "Use -s variable or -s symbol_daddr."),
	LACKED(0, "data-page-size", "Use perf."),
	{ 0 },
};

const struct command cmd_mem_report = {
	.name = "mem report",
	.summary = "Show memory accesses by their latency",
	.groups =
		(const struct option_group[]){
			OWN_GROUP("Output", mem_options),
			INPUT_GROUPS(input),
			GROUP("Table", view, view),
			GROUP("Stacks", frame, view),
			GROUP("Filters", filter, filter),
			{ 0 },
		},
	.run = run,
};
