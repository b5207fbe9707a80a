/* The keys that work in every view. The current view may handle a key first. */
#include "util/ui/browser/state.h"

#include "util/pipeline/save.h"
#include "util/ui/trust.h"

#include <limits.h>
#include <time.h>
#include <wctype.h>

enum {
	WHEEL_LINES = 3
};

static const char help[] =
	"Moving\n"
	"  Up Down j k, PgUp PgDn Space, Home End g G, the mouse wheel\n"
	"  Esc Left      back: out of a search, a view or a zoom\n"
	"  q             close this view, or quit; Ctrl-C quits\n"
	"Views\n"
	"  1 2 3 4       functions, top-down, flame graph, threads\n"
	"  b             callers and callees of the selected function\n"
	"  a             annotate it\n"
	"  N             show its name in full\n"
	"  Q             how far the profile can be trusted\n"
	"  Tab           the next event\n"
	"  o             time off the CPU, then wall time, then time on it\n"
	"  s             order the functions by Self or by Children\n"
	"Narrowing down\n"
	"  /             search: filters a table, and marks matches elsewhere\n"
	"  n             the next match, in a tree or an annotation\n"
	"  d  t          only this shared object; only this thread; again for all\n"
	"Call trees\n"
	"  Enter + Right open or close     e c  this branch     E C  all\n"
	"Flame graph\n"
	"  arrows move   Enter zoom   Esc zoom out   i invert\n"
	"Annotation\n"
	"  Tab H         the next hottest line; the hottest\n"
	"  Enter         follow a jump or a call; Esc returns\n"
	"  s S r t       source on and off; by line; raw bytes; sample counts\n"
	"  < >           scroll sideways\n"
	"In top\n"
	"  f z           freeze the screen; start each refresh from zero\n"
	"  w             write what is on the screen to a file for `prof report`\n";

static void set_search(struct browser *browser, const char *text)
{
	free(browser->model.search);
	browser->model.search = xstrdup(text);
	browser->nr_current = 0;
}

static void type_key(struct browser *browser, int key)
{
	struct strbuf *typed = &browser->typed;
	char bytes[MB_LEN_MAX];

	if (key == KEY_RETURN) {
		browser->is_typing = false;
		if (browser__view(browser)->operations->handle_key)
			browser__view(browser)->operations->handle_key(browser__view(browser),
								       browser, 'n');
		return;
	}
	if (key == KEY_ESCAPE) {
		browser->is_typing = false;
		typed->count = 0;
	} else if (key == KEY_ERASE) {
		while (typed->count && (typed->data[--typed->count] & 0xc0) == 0x80)
			;
	} else if (key < KEY_ARROW_UP && iswprint((wint_t)key)) {
		strbuf__add(typed, bytes, (size_t)MAX(wctomb(bytes, key), 0));
	}
	set_search(browser, strbuf__str(typed));
}

static bool move_cursor(struct view *view, int key, size_t page)
{
	size_t up = key == KEY_ARROW_UP	  ? 1
		    : key == KEY_WHEEL_UP ? WHEEL_LINES
		    : key == KEY_PAGE_UP  ? page
		    : key == KEY_TO_START ? view->cursor
					  : 0;
	size_t down = key == KEY_ARROW_DOWN   ? 1
		      : key == KEY_WHEEL_DOWN ? WHEEL_LINES
		      : key == KEY_PAGE_DOWN  ? page
		      : key == KEY_TO_END     ? view->count
					      : 0;

	view->cursor =
		MIN(view->cursor - MIN(up, view->cursor) + down, view->count - !!view->count);
	if (up > 1 || down > 1)
		view->top = MIN(view->top - MIN(up, view->top) + down, view->cursor);
	return up || down;
}

static void go_back(struct browser *browser)
{
	if (*browser->model.search) {
		set_search(browser, "");
	} else if (browser->views.count > 1) {
		browser__pop(browser);
	} else if (browser->model.only_object) {
		free(TAKE(browser->model.only_object));
		browser->nr_current = 0;
	} else if (browser->model.only_thread != NO_TASK) {
		browser->model.only_thread = NO_TASK;
		browser__update_model(browser);
	}
}

static void show_quality(struct browser *browser)
{
	SCOPED(quality) quality = { 0 };
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	analysis__measure_quality(browser->model.analysis, &quality);
	trust__print_table(&quality, out);
	fclose(out);
	browser__push(browser, text_view__new(&browser->model, "Quality", text));
}

static void save(struct browser *browser)
{
	time_t now = time(NULL);
	char path[64];

	strftime(path, sizeof(path), "prof-top-%Y%m%d-%H%M%S.data", localtime(&now));

	AUTO_FREE char *saved_path = NULL;
	AUTO(error) *error = analysis__save(browser->model.analysis, path, &saved_path);

	if (error)
		browser__say(browser, "%s", error->message);
	else
		browser__say(browser, "Saved. Open it with: prof report -i %s", saved_path);
}

static void act_on_function(struct browser *browser, int key)
{
	struct model *model = &browser->model;
	struct view *view = browser__view(browser);
	const struct function *function =
		view->operations->function ? view->operations->function(view) : NULL;
	struct view *code = function && (key == 'a' || key == KEY_RETURN)
				    ? code_view__for_function(model, function)
				    : NULL;

	if (key == 'd' && model->only_object) {
		free(TAKE(model->only_object));
		browser->nr_current = 0;
	} else if (!function) {
		browser__say(browser, "Select a function first.");
	} else if (key == 'd') {
		model->only_object = xstrdup(function__object_name(function));
		browser->nr_current = 0;
	} else if (key == 'N') {
		AUTO_FREE char *path = text__printable(function->object->path),
			       *symbol = text__printable(function->symbol ?: "");
		AUTO_FREE char *text = format_new("Function\n  %s\nSymbol\n  %s\nIn\n  %s",
						  function->name, symbol, path);

		browser__push(browser, text_view__new(model, "Name", text));
	} else if (key == 'b') {
		browser__push(browser, neighbours_view__new(model, function));
	} else if (code) {
		browser__push(browser, code);
	} else {
		browser__say(browser, "That stands for missing frames, and has no code.");
	}
}

static void toggle_thread(struct browser *browser)
{
	s32 tid = browser->model.only_thread == NO_TASK
			  ? outline_view__thread(browser__view(browser))
			  : NO_TASK;

	if (tid == browser->model.only_thread)
		browser__say(browser,
			     "Select a row among the functions (1) or the threads (4) first.");
	browser->model.only_thread = tid;
	browser__update_model(browser);
}

static void show_next_kind_of_time(struct browser *browser)
{
	struct analysis *analysis = browser->model.analysis;
	const struct event_table *events = &analysis->session->header->events;
	enum time_view next = analysis->time_view == WALL_CLOCK ? ON_CPU
			      : analysis->time_view == OFF_CPU	? WALL_CLOCK
								: OFF_CPU;
	AUTO(error) *refusal = time_view__check(next, events);

	if (!event_table__has_waits(events)) {
		browser__say(browser,
			     browser->options->feed
				     ? "Start top with --wall to see waits."
				     : "The recording has no waits. Record with --off-cpu.");
		return;
	}
	analysis__set_time_view(analysis, refusal ? ON_CPU : next);
	browser->model.event = 0;
	browser__update_model(browser);
}

static void handle_common_key(struct browser *browser, int key)
{
	static struct view *(*const main_views[])(struct model *) = {
		functions_view__new, top_down_view__new, flame_view__new, threads_view__new
	};
	struct feed *feed = browser->options->feed;

	switch (key) {
	case '1' ... '4':
		browser__replace_all(browser, main_views[key - '1'](&browser->model));
		break;
	case KEY_TAB:
	case KEY_TAB_BACK:
		browser->model.event += key == KEY_TAB ? 1 : browser->model.nr_choices - 1;
		browser__update_model(browser);
		break;
	case 'o':
		show_next_kind_of_time(browser);
		break;
	case 't':
		toggle_thread(browser);
		break;
	case 'a':
	case 'b':
	case 'd':
	case 'N':
	case KEY_RETURN:
		act_on_function(browser, key);
		break;
	case '/':
		browser->is_typing = true;
		browser->typed.count = 0;
		set_search(browser, "");
		break;
	case 'Q':
		show_quality(browser);
		break;
	case 'h':
	case '?':
		browser__push(browser, text_view__new(&browser->model, "Keys", help));
		break;
	case KEY_ESCAPE:
	case KEY_ERASE:
	case KEY_ARROW_LEFT:
		go_back(browser);
		break;
	case 'q':
		browser->is_done = browser__is_in_first_view(browser);
		if (!browser->is_done)
			browser__pop(browser);
		break;
	case 'f':
		browser->is_frozen = feed && !browser->is_frozen;
		break;
	case 'z':
		if (feed)
			feed->zeroes = !feed->zeroes;
		break;
	case 'w':
		if (feed)
			save(browser);
		break;
	default:
		break;
	}
}

static int unalias(int key)
{
	static const int aliases[][2] = {
		{ 'j', KEY_ARROW_DOWN }, { 'k', KEY_ARROW_UP }, { 'l', KEY_ARROW_RIGHT },
		{ 'g', KEY_TO_START },	 { 'G', KEY_TO_END },	{ ' ', KEY_PAGE_DOWN },
	};

	array__for_each(alias, aliases)
		if (key == (*alias)[0])
			return (*alias)[1];
	return key;
}

void browser__handle_key(struct browser *browser, int key)
{
	struct view *view = browser__view(browser);

	browser->message.count = 0;
	if (key == KEY_INTERRUPT)
		browser->is_done = true;
	else if (browser->is_typing)
		type_key(browser, key);
	else if (!(view->operations->handle_key &&
		   view->operations->handle_key(view, browser, unalias(key))) &&
		 !move_cursor(view, unalias(key), browser__body_height(browser)))
		handle_common_key(browser, unalias(key));
}
