/* A live profile that is refreshed on a timer: as the browser's feed, or printed as text. */
#pragma once

#include "util/ui/browser/browser.h"

/* The caller sets the interval and the text options, and then calls watch__start(). */
struct watch {
	struct feed feed;
	u64 interval_ns;
	bool is_text;
	u64 most_rows, most_refreshes; /* for text output; 0 is no limit */
	bool has_own_processes_only;   /* for lack of permission; the title says so */

	struct session *session;
	const struct layout *layout;
	struct analysis *analysis;
	u64 refreshed_ns, next_refresh_ns, samples_at_refresh, samples_per_second;
	bool has_ended, shows_end;
};

/* Starts a live session. That and the layout must outlive the watch. */
MUST_CHECK struct error *watch__start(struct watch *watch, struct session *session,
				      const struct layout *layout);
/* Prints each refresh to stdout, until the target ends or there have been enough. */
void watch__print(struct watch *watch);
void watch__exit(struct watch *watch);
