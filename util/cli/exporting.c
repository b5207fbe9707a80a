#include "util/cli/exporting.h"

#include "util/data/command-line.h"
#include "util/ui/trust.h"

void exporting__exit(struct exporting *settings)
{
	filter__exit(&settings->filter);
	view_options__exit(&settings->view);
}

/* The session must have been read to its end. */
static char *title_for(const struct exporting *settings, const struct session *session)
{
	const struct strlist *words = &session->header->command_line;
	SCOPED(strlist) shown = { 0 };
	struct strbuf title = { 0 };

	if (settings->title)
		return text__printable(settings->title);
	if (settings->keeps_arguments)
		command_line__add_command(words, &session->machine->comms, &shown);
	else
		command_line__add_names(words, &session->machine->comms, &shown);
	vector__for_each(word, &shown)
		strbuf__join(&title, " ", *word);
	return title.count ? strbuf__take(&title)
			   : text__printable(
				     lbasename(settings->program ?: settings->input.reader.path));
}

static struct output_options output_for(const struct exporting *settings,
					const struct export_format *format)
{
	return (struct output_options){ .path = settings->path ?: format->usual_path,
					.kind = OUTPUT_EXPORT };
}

struct error *exporting__check(const struct exporting *settings, const struct export_format *format)
{
	struct output_options options = output_for(settings, format);

	if (format->is_binary && text__equal(options.path, "-") && isatty(STDOUT_FILENO))
		return error__usage("%s's format is not for a terminal: name a file with -o",
				    format->name);
	return output__check(&options);
}

static struct error *create_output(const struct exporting *settings,
				   const struct export_format *format,
				   const struct session *session, struct output *output)
{
	struct output_options options = output_for(settings, format);

	options.mode = reader__input(session->reader)->mode;
	return output__create(output, &options);
}

static void describe_trust(struct analysis *analysis, struct strlist *lines)
{
	SCOPED(quality) quality = { 0 };
	SCOPED(strbuf) summary = { 0 };
	SCOPED(strlist) advice = { 0 };

	analysis__measure_quality(analysis, &quality);
	trust__summarize(&quality, &summary);
	trust__advise(&quality, &advice);
	strlist__add(lines, strbuf__str(&summary));
	vector__for_each(line, &advice)
		strlist__add(lines, *line);
}

static void ask(const struct exporting *settings, const struct export_format *format,
		struct analysis_options *analysis)
{
	analysis->stacks = true;
	analysis->threads = true;
	analysis->timeline |= format->needs_timeline;
	analysis->hists.instructions = settings->with_source;
	if (analysis->heap.count && format->choose_heap_tables)
		format->choose_heap_tables(&analysis->heap);
	if (settings->locks)
		locks__ask(analysis);
	if (format->needs_lines || settings->with_source)
		analysis->details = DETAIL_LINES | (analysis->inlines ? DETAIL_INLINES : 0);
}

struct error *exporting__run(struct exporting *settings, const struct export_format *format)
{
	AUTO(session) *session = NULL;
	SCOPED(layout) layout = { 0 };
	SCOPED(output) output = { 0 };

	settings->view.children = settings->view.branches = NO;
	settings->view.graph.style = GRAPH_NONE;
	TRY(exporting__check(settings, format));
	TRY(input__open_session(&settings->input, &settings->filter, &session));
	if (!settings->event)
		view_options__suit_recording(&settings->view, session->header);
	TRY(layout__init(&layout, &settings->view, &settings->filter, session->header, ""));
	TRY(create_output(settings, format, session, &output));
	ask(settings, format, &layout.analysis);

	AUTO(analysis) *analysis = analysis__new(session, &layout.analysis);
	SCOPED(export)
	export = { .analysis = analysis,
		   .output = &output,
		   .keeps_left_out = format->needs_left_out };

	if (settings->with_source)
		export.source = &settings->look;
	if (settings->locks)
		TRY(locks__read(settings->locks, analysis));
	else if (format->read && !settings->view.critical_thread)
		format->read(&export, analysis);
	else
		TRY(input__read_all(analysis, &settings->view));
	analysis__sort(analysis);

	AUTO_FREE char *title = title_for(settings, session);

	export.title = title;
	TRY(export__prepare(&export, settings->event));
	if (format->needs_trust)
		describe_trust(analysis, &export.trust);
	format->write(&export);
	TRY(export__finish(&export));
	if (!text__equal(output.path, "-"))
		hint("wrote %s", output.path);
	return input__conclude(analysis, true);
}
