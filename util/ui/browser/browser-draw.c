/* The screen around a view: the title, the trust figures, the keys, and scrolling. */
#include "util/ui/browser/state.h"

enum {
	TOP_ROWS = 3,
	BOTTOM_ROWS = 1
};

static void draw_top(struct browser *browser, struct line *line)
{
	const struct model *model = &browser->model;
	struct feed *feed = browser->options->feed;
	enum titled_events titled = browser__view(browser)->operations->titled_events;
	SCOPED(strbuf) text = { 0 };

	line__add(line, STYLE_BAR, " ");
	browser__view(browser)->operations->draw_title(browser__view(browser), line);
	if (titled != TITLED_NONE) {
		strbuf__puts(&text, " · ");
		hists_group__format_name(
			&(hists_group){ .data = model->shown.data,
					.count = titled == TITLED_ALL ? model->shown.count : 1 },
			&text);
	}
	if (feed)
		feed->describe(feed, &text);
	if (feed && feed->zeroes)
		strbuf__puts(&text, " · no history");
	if (browser->is_frozen)
		strbuf__puts(&text, " · FROZEN");
	if (browser->model.only_thread != NO_TASK)
		strbuf__printf(&text, " · thread %d", browser->model.only_thread);
	if (model->only_object)
		strbuf__printf(&text, " · in %s", model->only_object);
	if (*model->search)
		strbuf__printf(&text, " · /%s", model->search);
	line__add(line, STYLE_BAR, strbuf__str(&text));
	line__pad(line, STYLE_BAR, line->width);
}

static void draw_bottom(struct browser *browser, struct line *line)
{
	AUTO_FREE char *keys =
		format_new("%s  %s? help  q %s", browser__view(browser)->operations->keys,
			   browser->options->feed && line->width >= 90 ? "f freeze  " : "",
			   browser__is_in_first_view(browser) ? "quit" : "close");

	if (browser->is_typing || browser->message.count) {
		line__printf(line, STYLE_STRONG, browser->is_typing ? " Search: %s█" : " %s",
			     strbuf__str(browser->is_typing ? &browser->typed : &browser->message));
		return;
	}
	for (char *rest = keys; rest;) {
		const char *key = strsep(&rest, " "), *action = rest;

		rest = strstr(rest, "  ");
		line__printf(line, STYLE_STRONG, " %s ", key);
		line__printf(line, STYLE_BAR, "%.*s",
			     (int)(rest ? (size_t)(rest - action) : strlen(action)), action);
		rest = rest ? rest + 2 : NULL;
	}
}

size_t browser__body_height(const struct browser *browser)
{
	return MAX(screen__height(browser->screen), TOP_ROWS + BOTTOM_ROWS + 1) - TOP_ROWS -
	       BOTTOM_ROWS;
}

/* After a jump the cursor goes to the middle, where its surroundings show. */
static void scroll_to_cursor(struct view *view, size_t height)
{
	view->cursor = MIN(view->cursor, view->count - !!view->count);
	if (view->cursor + 1 < view->top || view->cursor > view->top + height)
		view->top = view->cursor - MIN(view->cursor, height / 2);
	view->top = MIN(MAX(view->top + height, view->cursor + 1) - height, view->cursor);
	view->top = MIN(view->top, view->count - MIN(view->count, height));
}

void browser__draw(struct browser *browser)
{
	struct view *view = browser__view(browser);
	const struct view_operations *operations = view->operations;
	size_t width = screen__width(browser->screen), height = browser__body_height(browser);
	SCOPED(line) line = { 0 };

	if (!browser->nr_current)
		operations->rebuild(view);
	browser->nr_current = MAX(browser->nr_current, 1);
	operations->prepare(view, height, width);
	scroll_to_cursor(view, height);

	for (size_t row = 0; row < screen__height(browser->screen); row++) {
		size_t index = view->top + row - TOP_ROWS;
		bool is_body = row >= TOP_ROWS && row < TOP_ROWS + height;

		line__start(&line, width);
		if (row == 0)
			draw_top(browser, &line);
		else if (row == 1)
			line__printf(&line, STYLE_FAINT, " %s%s", strbuf__str(&browser->trust),
				     browser->has_advice ? " (Q tells more)" : "");
		else if (row == 2)
			operations->draw_heading(view, &line);
		else if (!is_body)
			draw_bottom(browser, &line);
		else if (index < view->count)
			operations->draw_line(view, index, &line);
		screen__draw(browser->screen, row, &line,
			     is_body && index == view->cursor && index < view->count &&
				     !operations->marks_its_own_selection);
	}
}
