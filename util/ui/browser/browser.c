#include "util/ui/browser/browser.h"

#include "util/ui/browser/state.h"
#include "util/ui/trust.h"

enum {
	POLL_MS = 40
};

bool browser__is_available(void)
{
	return screen__is_available();
}

void browser__ask(struct analysis_options *options)
{
	options->threads = options->stacks = options->hists.instructions = true;
}

void browser__push(struct browser *browser, struct view *view)
{
	vector__push(&browser->views, view);
	view->operations->rebuild(view);
	browser->nr_current++;
}

void browser__pop(struct browser *browser)
{
	browser__view(browser)->operations->release(browser__view(browser));
	browser->views.count--;
	browser->started_in_code &= browser->views.count > 1;
	browser->nr_current -= !!browser->nr_current;
}

void browser__replace_all(struct browser *browser, struct view *view)
{
	while (browser->views.count)
		browser__pop(browser);
	browser__push(browser, view);
}

void browser__say(struct browser *browser, const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(format);

	text__append_printable(&browser->message, text);
}

void browser__update_model(struct browser *browser)
{
	model__update(&browser->model);
	browser->nr_current = 0;
}

void browser__zoom_to_thread(struct browser *browser, s32 tid)
{
	browser->model.only_thread = tid;
	browser__update_model(browser);
	browser__replace_all(browser, functions_view__new(&browser->model));
}

static void take_new_profile(struct browser *browser)
{
	SCOPED(quality) quality = { 0 };
	SCOPED(strlist) advice = { 0 };

	analysis__measure_quality(browser->model.analysis, &quality);
	browser->trust.count = 0;
	trust__summarize_briefly(&quality, &browser->trust);
	trust__advise(&quality, &advice);
	browser->has_advice = advice.count;
	browser__update_model(browser);
}

static void browser__exit(struct browser *browser)
{
	screen__delete(browser->screen);
	while (browser->views.count)
		browser__pop(browser);
	vector__free(&browser->views);
	model__exit(&browser->model);
	strbuf__exit(&browser->trust);
	strbuf__exit(&browser->message);
	strbuf__exit(&browser->typed);
}

struct error *browser__run(const struct browser_options *options)
{
	struct feed *feed = options->feed;
	SCOPED(browser) browser = { .options = options, .started_in_code = options->first_routine };

	model__init(&browser.model, options->layout, options->analysis, options->look);
	TRY(screen__open(&browser.screen));
	browser.model.has_colour = screen__has_colour(browser.screen);
	take_new_profile(&browser);
	browser__push(&browser, functions_view__new(&browser.model));
	if (options->first_routine)
		browser__push(&browser, code_view__new(&browser.model, options->first_routine));

	for (bool has_changed = true; !browser.is_done && !(feed && feed->is_over);) {
		if (has_changed)
			browser__draw(&browser);

		int key = screen__read_key(browser.screen, feed ? POLL_MS : -1);

		if (key != KEY_NOTHING && key != KEY_RESIZED)
			browser__handle_key(&browser, key);
		has_changed = key != KEY_NOTHING;
		if (feed && feed->poll(feed, !browser.is_frozen)) {
			take_new_profile(&browser);
			has_changed = true;
		}
	}
	return NULL;
}
