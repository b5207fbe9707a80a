#include "util/ui/annotated.h"

#include "util/ui/terminal.h"

enum {
	CONTEXT = 3, /* lines kept around a hot one when cold stretches are folded */
	LONGEST_SOURCE_GAP = 8,
	BYTES_WIDTH = 24,
	PLACE_WIDTH = 20,
};

#define SUMMARY_PERCENT 0.5

double annotated__share(const struct annotation *annotation,
			const struct annotated_options *options, u32 weights, size_t column)
{
	if (weights == NO_ID)
		return 0;

	struct weight part = annotation__weights(annotation, weights)[column];
	struct weight whole = options->is_global
				      ? annotation->columns->data[column]->all
				      : annotation__weights(annotation, WEIGHTS_OF_ROUTINE)[column];

	return options->counts_hits ? percent(part.samples, whole.samples)
				    : percent(part.period, whole.period);
}

double annotated__heat(const struct annotation *annotation, const struct annotated_options *options,
		       u32 weights)
{
	double heat = 0;

	for (size_t column = 0; column < annotation->columns->count; column++)
		heat = MAX(heat, annotated__share(annotation, options, weights, column));
	return heat;
}

static size_t column_width(const struct annotation *annotation,
			   const struct annotated_options *options, size_t column)
{
	size_t title = text__width(annotation->columns->data[column]->info->name);

	return 1 +
	       MAX(MIN(title, options->widest_title ?: title), options->shows_period ? 12U : 7U);
}

void annotated__format_figure(const struct annotation *annotation,
			      const struct annotated_options *options, u32 weights, size_t column,
			      struct strbuf *out)
{
	int width = (int)column_width(annotation, options, column);
	struct weight weight = weights == NO_ID ? (struct weight){ 0 }
						: annotation__weights(annotation, weights)[column];

	if (weights == NO_ID) {
		strbuf__fill(out, ' ', (size_t)width);
	} else if (options->shows_samples || options->shows_period) {
		strbuf__printf(out, "%*" PRIu64, width,
			       options->shows_period ? weight.period : weight.samples);
	} else if (!weight.samples) { /* most are, and printf is slow at it */
		text__append_padded(out, "0.00", (size_t)width, ALIGN_RIGHT);
	} else {
		strbuf__printf(out, "%*.2f", width,
			       annotated__share(annotation, options, weights, column));
	}
}

void annotated__format_titles(const struct annotation *annotation,
			      const struct annotated_options *options, struct strbuf *out)
{
	for (size_t column = 0; column < annotation->columns->count; column++) {
		const char *name = annotation->columns->data[column]->info->name;
		size_t width = column_width(annotation, options, column), used;
		int length = (int)text__fit(name, width - 1, &used);

		strbuf__printf(out, "%*s%.*s", (int)(width - used), "", length, name);
	}
}

struct builder {
	struct annotated_lines *lines;
	const struct annotation *annotation;
	const struct annotated_options *options;
	struct sources *sources;
	struct strbuf text;
};

static void add_line(struct builder *builder, enum line_kind kind, u32 instruction, u32 weights)
{
	struct strbuf *text = &builder->text;

	while (text->count && *vector__last(text) == ' ')
		text->count--;
	vector__push(builder->lines,
		     { kind, instruction, weights,
		       arena__strndup(&builder->lines->texts, text->data, text->count) });
	text->count = 0;
}

static void format_source(struct builder *builder, struct source_line line,
			  const struct inlined_call *inlined, bool keeps_indent)
{
	struct strbuf *text = &builder->text;
	SCOPED(strbuf) source = { 0 };

	text__append_printable(text, line.file ? lbasename(line.file) : "(no line)");
	if (line.file)
		strbuf__printf(text, ":%u", line.number);
	if (inlined)
		strbuf__printf(text, " (inlined %s)", inlined->function);
	strbuf__fill(text, ' ', 2 + PLACE_WIDTH - MIN(text->count, PLACE_WIDTH));
	if (!builder->options->hides_source &&
	    sources__line(builder->sources, line, builder->annotation->code.built_ns, &source))
		strbuf__puts(text, strbuf__str(&source) +
					   (keeps_indent ? 0 : strspn(strbuf__str(&source), " ")));
}

static void add_instruction(struct builder *builder, u32 index)
{
	const struct instruction *instruction = &builder->annotation->instructions.data[index];
	struct strbuf *text = &builder->text;
	size_t length = instruction->end - instruction->start;

	strbuf__printf(text, "%8" PRIx64 ":  ", instruction->start);
	for (size_t i = 0; builder->options->shows_bytes && i < length; i++)
		strbuf__printf(text, "%02x ", instruction->bytes[i]);
	if (builder->options->shows_bytes)
		strbuf__fill(text, ' ', 1 + BYTES_WIDTH - MIN(3 * length, BYTES_WIDTH));
	strbuf__puts(text, instruction->text);
	add_line(builder, LINE_INSTRUCTION, index, annotation__weights_of_instruction(index));
}

/* Whether any of the weights within CONTEXT of one, in a run of `count`, reaches the limit. */
static bool is_near_heat(const struct builder *builder, size_t index, size_t count,
			 u32 (*weights_at)(const struct annotation *, size_t))
{
	double limit = builder->options->percent_limit;

	for (size_t i = index - MIN(index, CONTEXT);
	     limit > 0 && i < MIN(index + CONTEXT + 1, count); i++)
		if (annotated__heat(builder->annotation, builder->options,
				    weights_at(builder->annotation, i)) >= limit)
			return true;
	return limit <= 0;
}

static u32 instruction_weights(const struct annotation *annotation, size_t index)
{
	return annotation__weights_of_instruction(index);
}

static u32 line_weights(const struct annotation *annotation, size_t index)
{
	return annotation->lines.data[index].weights;
}

static void add_gap(struct builder *builder, u32 instruction)
{
	if (builder->lines->count && vector__last(builder->lines)->kind == LINE_GAP)
		return;
	strbuf__puts(&builder->text, "...");
	add_line(builder, LINE_GAP, instruction, NO_ID);
}

static void lay_out_instructions(struct builder *builder)
{
	const struct annotation *annotation = builder->annotation;
	const struct instruction *previous = NULL;

	for (u32 index = 0; index < annotation->instructions.count; index++) {
		const struct instruction *instruction = &annotation->instructions.data[index];

		if (!is_near_heat(builder, index, annotation->instructions.count,
				  instruction_weights)) {
			add_gap(builder, index);
			previous = NULL;
			continue;
		}
		if (instruction->label) {
			strbuf__printf(&builder->text, ".L%u:", instruction->label);
			add_line(builder, LINE_LABEL, index, NO_ID);
		}
		if (!builder->options->hides_source && instruction->line.file &&
		    (!previous || previous->line.file != instruction->line.file ||
		     previous->line.number != instruction->line.number)) {
			format_source(builder, instruction->line, instruction->inlined, false);
			add_line(builder, LINE_SOURCE, index, NO_ID);
		}
		add_instruction(builder, index);
		previous = instruction;
	}
}

static void lay_out_source(struct builder *builder)
{
	const struct annotation *annotation = builder->annotation;
	struct source_line previous = { 0 };

	vector__for_each(cost, &annotation->lines) {
		struct source_line line = cost->line;
		bool follows = previous.file && line.file &&
			       text__equal(previous.file, line.file) &&
			       line.number - previous.number <= LONGEST_SOURCE_GAP;

		if (!is_near_heat(builder, vector__index(&annotation->lines, cost),
				  annotation->lines.count, line_weights)) {
			add_gap(builder, NO_ID);
			previous.file = NULL;
			continue;
		}
		if (previous.file && !follows)
			add_gap(builder, NO_ID);
		/* Lines that have no code of their own make the rest readable. */
		while (follows && ++previous.number < line.number) {
			format_source(builder, previous, NULL, true);
			add_line(builder, LINE_SOURCE, NO_ID, NO_ID);
		}
		format_source(builder, line, NULL, true);
		add_line(builder, LINE_SOURCE, NO_ID, cost->weights);
		previous = line;
	}
}

void annotated_lines__build(struct annotated_lines *lines, const struct annotation *annotation,
			    const struct annotated_options *options, struct sources *sources)
{
	struct builder builder = { lines, annotation, options, sources };

	annotated_lines__exit(lines);
	(options->by_line ? lay_out_source : lay_out_instructions)(&builder);
	strbuf__exit(&builder.text);
}

void annotated_lines__exit(struct annotated_lines *lines)
{
	vector__free(lines);
	arena__exit(&lines->texts);
}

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

	strbuf__printf(out, " %s | Source code & Disassembly of %s for ",
		       options->shows_period	? "Period"
		       : options->shows_samples ? "Samples"
						: "Percent",
		       annotation->routine.object->name);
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
	strbuf__printf(out, " : %016" PRIx64 " <%s>:\n", annotation->routine.start,
		       annotation->routine.name);
}

static void print_summary(const struct printer *printer, struct sources *sources)
{
	const struct annotation *annotation = printer->annotation;
	AUTO_VECTOR VECTOR(struct {
		u64 coldness;
		const struct line_cost *cost;
	}) hot = { 0 };
	SCOPED(annotated_lines) lines = { 0 };
	struct builder builder = { &lines, annotation, printer->options, sources };

	vector__for_each(cost, &annotation->lines) {
		double heat = annotated__heat(annotation, printer->options, cost->weights);

		if (heat >= SUMMARY_PERCENT)
			vector__push(&hot, { (u64)(1e9 - 1e6 * heat), cost });
	}
	vector__sort_by(&hot, coldness);
	strbuf__printf(printer->out, "Hottest lines of %s:\n", annotation->routine.name);
	vector__for_each(entry, &hot) {
		format_source(&builder, entry->cost->line, NULL, false);
		add_line(&builder, LINE_SOURCE, NO_ID, entry->cost->weights);
		print_line(printer, vector__last(&lines));
	}
	strbuf__putc(printer->out, '\n');
	strbuf__exit(&builder.text);
}

void annotated__print(const struct annotation *annotation, const struct annotated_options *options,
		      struct sources *sources, bool has_colour, struct strbuf *out)
{
	struct printer printer = { annotation, options, has_colour, out };
	SCOPED(annotated_lines) lines = { 0 };

	if (options->shows_summary)
		print_summary(&printer, sources);
	print_heading(&printer);
	annotated_lines__build(&lines, annotation, options, sources);
	vector__for_each(line, &lines)
		print_line(&printer, line);
	strbuf__putc(out, '\n');
}
