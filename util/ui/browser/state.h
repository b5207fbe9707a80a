/* The browser's own state, which its views do not see. */
#pragma once

#include "util/ui/browser/browser.h"
#include "util/ui/browser/view.h"

struct browser {
	const struct browser_options *options;
	struct screen *screen;
	struct model model;
	VECTOR(struct view *) views; /* the last is on the screen */
	size_t nr_current; /* how many of the last views are built from the current model */

	struct strbuf trust, message, typed;
	bool has_advice, is_typing, is_frozen, is_done;
	bool started_in_code; /* the first view was code, and the table has not been shown yet */
};

static inline struct view *browser__view(const struct browser *browser)
{
	return *vector__last(&browser->views);
}

static inline bool browser__is_in_first_view(const struct browser *browser)
{
	return browser->views.count == 1U + browser->started_in_code;
}

void browser__pop(struct browser *browser);
void browser__replace_all(struct browser *browser, struct view *view);
/* Follows a change of the event or the thread. Each view is rebuilt when it is next drawn. */
void browser__update_model(struct browser *browser);

/* How many of a view's lines fit on the screen. */
size_t browser__body_height(const struct browser *browser);
void browser__draw(struct browser *browser);
void browser__handle_key(struct browser *browser, int key);
