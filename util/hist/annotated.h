/* An annotation laid out as lines, for any medium. */
#pragma once

#include "util/hist/annotation.h"
#include "util/hist/sources.h"

struct annotated_options {
	bool hides_source, by_line, shows_bytes, shows_summary, shows_full_paths;
	bool shows_samples, shows_period;
	bool is_global, counts_hits; /* what a percentage is of */
	double percent_limit;
	size_t widest_title; /* of an event's column; 0 is no limit */
	enum syntax syntax;
	struct source_options sources;
};

enum line_kind {
	LINE_INSTRUCTION,
	LINE_LABEL,
	LINE_SOURCE,
	LINE_GAP
};

struct annotated_line {
	enum line_kind kind;
	u32 instruction; /* on this line, or else the next; NO_ID in a view by line */
	u32 weights;	 /* see annotation__weights(); NO_ID if it has no figures */
	const char *text;
};

/* All zeroes is empty. */
struct annotated_lines {
	struct annotated_line *data;
	size_t count;
	size_t capacity;
	struct arena texts;
};

static inline bool annotated__is_by_line(const struct annotation *annotation,
					 const struct annotated_options *options)
{
	return options->by_line || annotation__is_of_script(annotation);
}

void annotated_lines__build(struct annotated_lines *lines, const struct annotation *annotation,
			    const struct annotated_options *options, struct sources *sources);
/* Only the source lines that have much of the cost, hottest first. */
void annotated_lines__build_hottest(struct annotated_lines *lines,
				    const struct annotation *annotation,
				    const struct annotated_options *options,
				    struct sources *sources);
void annotated_lines__exit(struct annotated_lines *lines);

/* A column's share of some weights, in percent, of what the options say. */
double annotated__share(const struct annotation *annotation,
			const struct annotated_options *options, u32 weights, size_t column);
/* The largest share in any column. */
double annotated__heat(const struct annotation *annotation, const struct annotated_options *options,
		       u32 weights);
/* Appends a column's figure, padded; blank for NO_ID. */
void annotated__format_figure(const struct annotation *annotation,
			      const struct annotated_options *options, u32 weights, size_t column,
			      struct strbuf *out);
void annotated__format_titles(const struct annotation *annotation,
			      const struct annotated_options *options, struct strbuf *out);
