/* A comparison as a table, as JSON, or as a flame graph. */
#pragma once

#include "util/hist/comparison.h"

struct diff_look {
	bool as_ratio;
	double percent_limit; /* for the changes that are within the noise */
	bool has_colour, no_headings;
};

void diff__print_table(const struct comparison *comparison, const struct diff_look *look,
		       struct strbuf *out);
/* Says on stderr if more recordings are needed to tell changes from noise. */
void diff__advise(const struct comparison *comparison);
void diff__print_json(const struct comparison *comparison, struct strbuf *out);
/* The comparison must have kept its tree. Widths are the new costs; red grew, and blue shrank. */
void diff__draw(const struct comparison *comparison, struct strbuf *out);
