#include "util/hist/annotated.h"

#include "util/base/statistics.h"
#include "util/symbol/short-name.h"

enum {
	CONTEXT = 3, /* lines kept around a hot one when cold code is folded */
	LONGEST_SOURCE_GAP = 8,
	ADDRESS_WIDTH = 8,
	BYTES_WIDTH = 24,
	PLACE_WIDTH = 20,
};

#define HOT_LINE_PERCENT 0.5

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
	size_t width = column_width(annotation, options, column);
	struct weight weight = weights == NO_ID ? (struct weight){ 0 }
						: annotation__weights(annotation, weights)[column];

	if (weights == NO_ID) {
		strbuf__fill(out, ' ', width);
	} else if (options->shows_samples || options->shows_period) {
		strbuf__printf(out, "%*" PRIu64, (int)width,
			       options->shows_period ? weight.period : weight.samples);
	} else if (!weight.samples) { /* the common case, which printf is slow at */
		strbuf__fill(out, ' ', width - strlen("0.00"));
		strbuf__puts(out, "0.00");
	} else {
		strbuf__printf(out, "%*.2f", (int)width,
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
		     { .kind = kind,
		       .instruction = instruction,
		       .weights = weights,
		       .text = arena__strndup(&builder->lines->texts, text->data, text->count) });
	text->count = 0;
}

static void format_source(struct builder *builder, struct source_line line,
			  const struct inlined_call *inlined, bool keeps_indent)
{
	struct strbuf *text = &builder->text;
	SCOPED(strbuf) source = { 0 };

	text__append_printable(text, !line.file				  ? "(no line)"
				     : builder->options->shows_full_paths ? line.file
									  : lbasename(line.file));
	if (line.file) {
		strbuf__putc(text, ':');
		strbuf__decimal(text, line.number, 0, ' ');
	}
	if (inlined) {
		strbuf__puts(text, " (inlined ");
		name__simplify(inlined->function, text);
		strbuf__putc(text, ')');
	}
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

	strbuf__hex(text, instruction->start, ADDRESS_WIDTH);
	strbuf__puts(text, ":  ");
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
		/* Also show the lines in between that have no code, for context. */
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
	struct builder builder = {
		.lines = lines, .annotation = annotation, .options = options, .sources = sources
	};

	annotated_lines__exit(lines);
	(annotated__is_by_line(annotation, options) ? lay_out_source
						    : lay_out_instructions)(&builder);
	strbuf__exit(&builder.text);
}

struct hot_line {
	u64 rank;
	const struct line_cost *cost;
};

void annotated_lines__build_hottest(struct annotated_lines *lines,
				    const struct annotation *annotation,
				    const struct annotated_options *options,
				    struct sources *sources)
{
	struct builder builder = {
		.lines = lines, .annotation = annotation, .options = options, .sources = sources
	};
	AUTO_VECTOR VECTOR(struct hot_line) hot = { 0 };

	annotated_lines__exit(lines);
	vector__for_each(cost, &annotation->lines) {
		double heat = annotated__heat(annotation, options, cost->weights);

		if (heat >= HOT_LINE_PERCENT)
			vector__push(&hot, { .rank = share__rank(heat), .cost = cost });
	}
	vector__sort_by(&hot, rank);
	vector__for_each(line, &hot) {
		format_source(&builder, line->cost->line, NULL, false);
		add_line(&builder, LINE_SOURCE, NO_ID, line->cost->weights);
	}
	strbuf__exit(&builder.text);
}

void annotated_lines__exit(struct annotated_lines *lines)
{
	vector__free(lines);
	arena__exit(&lines->texts);
}
