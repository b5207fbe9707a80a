/* The terminal browser, for `report`, `top` and `annotate` alike. */
#pragma once

#include "util/hist/annotated.h"
#include "util/ui/layout.h"

/* Feeds the browser a profile that keeps changing. */
struct feed {
	/* Takes in samples. Returns whether it has refreshed the analysis. */
	bool (*poll)(struct feed *feed, bool may_refresh);
	/* Appends the sampling rate to the title, and whether the target has ended. */
	void (*describe)(struct feed *feed, struct strbuf *out);
	bool is_over; /* set by poll() to close the browser */
	bool zeroes;  /* toggled by a key: each refresh starts from nothing */
};

struct browser_options {
	const struct layout *layout;
	struct analysis *analysis;
	struct annotated_options *look;
	struct feed *feed;		     /* NULL for a recording */
	const struct routine *first_routine; /* to open at once; may be NULL */
};

bool browser__is_available(void);
/* Makes an analysis keep what the browser's views need. */
void browser__ask(struct analysis_options *options);
MUST_CHECK struct error *browser__run(const struct browser_options *options);
