/* Annotations as plain text, in perf's layout. */
#pragma once

#include "util/hist/annotated.h"

struct annotated_text {
	const struct annotated_options *options;
	const hists_group *columns;
	struct pool *pool;
	bool has_colour;

	/* Filled in while printing. */
	struct strlist skipped; /* the reason for each routine that could not be shown */
	struct strlist notes;	/* about the source files */
};

/* Prints the routines in order, annotating as many at a time as modest memory allows. */
MUST_CHECK struct error *annotated_text__print(struct annotated_text *text,
					       const struct routines *routines, FILE *out);
void annotated_text__exit(struct annotated_text *text);
