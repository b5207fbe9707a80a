#include "util/ui/annotated-text.h"

#include "util/ui/terminal.h"

/* Each round reads the debug info again, and takes about 50 times this much memory. */
#define CODE_PER_ROUND (512 * KIB)

struct printer {
	const struct annotation *annotation;
	const struct annotated_options *options;
	bool has_colour;
	struct strbuf *out;
};

static void print_line(const struct printer *printer, const struct annotated_line *line)
{
	const char *colour = NULL;

	if (printer->has_colour)
		colour = line->weights == NO_ID && line->kind == LINE_SOURCE
				 ? COLOUR_BLUE
				 : colour__for_share(annotated__heat(
					   printer->annotation, printer->options, line->weights));
	strbuf__puts(printer->out, colour ?: "");
	for (size_t column = 0; column < printer->annotation->columns->count; column++)
		annotated__format_figure(printer->annotation, printer->options, line->weights,
					 column, printer->out);
	strbuf__puts(printer->out, " : ");
	strbuf__puts(printer->out, line->text);
	strbuf__puts(printer->out, colour ? COLOUR_RESET "\n" : "\n");
}

static void print_heading(const struct printer *printer)
{
	const struct annotation *annotation = printer->annotation;
	const struct annotated_options *options = printer->options;
	struct strbuf *out = printer->out;
	bool is_script = annotation__is_of_script(annotation);

	strbuf__printf(out, " %s | Source code %sof ",
		       options->shows_period	? "Period"
		       : options->shows_samples ? "Samples"
						: "Percent",
		       is_script ? "" : "& Disassembly ");
	text__append_printable(out, is_script ? annotation->routine.definition.file
					      : annotation->routine.object->name);
	strbuf__puts(out, " for ");
	vector__for_each(hists, annotation->columns) {
		u64 samples = annotation__weights(
				      annotation,
				      WEIGHTS_OF_ROUTINE)[vector__index(annotation->columns, hists)]
				      .samples;

		strbuf__printf(out, "%s%s (%" PRIu64 " sample%s)",
			       hists == annotation->columns->data ? "" : ", ", (*hists)->info->name,
			       samples, text__plural(samples));
	}
	strbuf__putc(out, '\n');
	strbuf__fill(out, '-', 80);
	strbuf__putc(out, '\n');
	annotated__format_titles(annotation, options, out);
	if (is_script)
		strbuf__printf(out, " : %s:\n", annotation->routine.name);
	else
		strbuf__printf(out, " : %016" PRIx64 " <%s>:\n", annotation->routine.start,
			       annotation->routine.name);
}

/* Some routines, which are annotated together and then printed side by side. */
struct round {
	const struct annotated_text *text;
	struct sources sources;
	VECTOR(struct annotation) annotations;
	VECTOR(struct strbuf) listings;
};

static void round__exit(struct round *round)
{
	sources__exit(&round->sources);
	vector__for_each(annotation, &round->annotations)
		annotation__exit(annotation);
	vector__free(&round->annotations);
	vector__free(&round->listings);
}

static void print_lines(const struct printer *printer, const struct annotated_lines *lines)
{
	vector__for_each(line, lines)
		print_line(printer, line);
	strbuf__putc(printer->out, '\n');
}

/*
 * Loads the sources before the workers start, so that they only read them and notes come hottest
 * first.
 */
static void read_sources(struct round *round, const struct annotation *annotation)
{
	const struct annotated_options *options = round->text->options;
	u64 built_ns = annotation->code.built_ns;
	const char *last = NULL;

	if (annotated__is_by_line(annotation, options) || options->shows_summary)
		vector__for_each(cost, &annotation->lines)
			sources__read(&round->sources, cost->line.file, built_ns);
	if (options->by_line)
		return;
	vector__for_each(instruction, &annotation->instructions)
		if (instruction->line.file != last)
			sources__read(&round->sources, last = instruction->line.file, built_ns);
}

static void make_listing(void *context, size_t index, size_t worker)
{
	struct round *round = context;
	const struct annotation *annotation = &round->annotations.data[index];
	const struct annotated_options *options = round->text->options;
	struct printer printer = { .annotation = annotation,
				   .options = options,
				   .has_colour = round->text->has_colour,
				   .out = &round->listings.data[index] };
	SCOPED(annotated_lines) lines = { 0 };

	if (annotation->absence)
		return;
	if (options->shows_summary) {
		strbuf__printf(printer.out, "Hottest lines of %s:\n", annotation->routine.name);
		annotated_lines__build_hottest(&lines, annotation, options, &round->sources);
		print_lines(&printer, &lines);
	}
	print_heading(&printer);
	annotated_lines__build(&lines, annotation, options, &round->sources);
	print_lines(&printer, &lines);
}

static size_t round_length(const struct routines *routines, size_t first)
{
	size_t end = first;

	for (u64 size = 0; end < routines->count && size < CODE_PER_ROUND; end++)
		if (!routines->data[end].routine.definition.file)
			size += routines->data[end].routine.end - routines->data[end].routine.start;
	return end - first;
}

static void write_round(struct annotated_text *text, struct round *round, FILE *out)
{
	vector__for_each(annotation, &round->annotations) {
		if (annotation->absence)
			vector__push(&text->skipped, format_new("cannot show %s in %s: %s",
								annotation->routine.name,
								annotation->routine.object->name,
								annotation->absence));
		annotation__exit(annotation);
	}
	vector__for_each(listing, &round->listings) {
		strbuf__flush(listing, out);
		strbuf__exit(listing);
	}
	round->annotations.count = round->listings.count = 0;
}

struct error *annotated_text__print(struct annotated_text *text, const struct routines *routines,
				    FILE *out)
{
	const struct annotated_options *options = text->options;
	bool skips_lines = options->hides_source && !options->by_line && !options->shows_summary;
	SCOPED(annotator) annotator = { 0 };
	SCOPED(round) round = { .text = text };

	annotator__init(&annotator, text->pool, options->syntax, skips_lines);
	sources__init(&round.sources, &options->sources);
	for (size_t first = 0, count; first < routines->count && !ferror(out); first += count) {
		count = round_length(routines, first);
		vector__resize(&round.annotations, count);
		vector__resize(&round.listings, count);
		TRY(annotator__run(&annotator, text->columns, routines->data + first, count,
				   round.annotations.data));
		for (size_t i = 0; i < count && !options->hides_source; i++)
			read_sources(&round, &round.annotations.data[i]);
		pool__run(text->pool, count, make_listing, &round);
		write_round(text, &round, out);
	}
	sources__explain(&round.sources, &text->notes);
	return NULL;
}

void annotated_text__exit(struct annotated_text *text)
{
	strlist__exit(&text->skipped);
	strlist__exit(&text->notes);
}
