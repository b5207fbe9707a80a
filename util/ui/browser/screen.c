#include "util/ui/browser/screen.h"

#include "util/ui/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>

#define CONTROL(letter) ((letter)&0x1f)

struct screen {
	SCREEN *terminal;
	bool is_utf8, has_colour;
	attr_t attributes[NR_STYLES];
	struct strbuf plain;
};

/* clang-format off */
/* Text keeps the terminal's own background, and colours that show on both dark and light ones. */
#define TEXT(colour, attributes, monochrome) \
	{ .foreground = (colour), .background = -1, .background_of_256 = -1, \
	  .with_colour = (attributes), .without_colour = (monochrome) }
#define BLACK_ON(colour, colour_of_256, monochrome) \
	{ .foreground = COLOR_BLACK, .background = (colour), .background_of_256 = (colour_of_256), \
	  .with_colour = A_NORMAL, .without_colour = (monochrome) }
/* clang-format on */

static const struct look {
	short foreground, background, background_of_256;
	attr_t with_colour, without_colour;
} looks[NR_STYLES] = {
	[STYLE_PLAIN] = TEXT(-1, A_NORMAL, A_NORMAL),
	[STYLE_FAINT] = TEXT(-1, A_DIM, A_DIM),
	[STYLE_STRONG] = TEXT(-1, A_BOLD, A_BOLD),
	[STYLE_HOT] = TEXT(COLOR_RED, A_BOLD, A_BOLD),
	[STYLE_WARM] = TEXT(COLOR_GREEN, A_NORMAL, A_NORMAL),
	[STYLE_SOURCE] = TEXT(COLOR_CYAN, A_NORMAL, A_DIM),
	[STYLE_BAR] = BLACK_ON(COLOR_CYAN, 110, A_REVERSE),
	[STYLE_SELECTED] = TEXT(-1, A_REVERSE | A_BOLD, A_REVERSE | A_BOLD),
	[STYLE_MATCH] = BLACK_ON(COLOR_MAGENTA, 177, A_BOLD | A_UNDERLINE),
	[STYLE_KERNEL_FLAME] = BLACK_ON(COLOR_CYAN, 152, A_NORMAL),
	[STYLE_FLAME] = BLACK_ON(COLOR_YELLOW, 222, A_NORMAL),
	[STYLE_FLAME + 1] = BLACK_ON(COLOR_YELLOW, 215, A_NORMAL),
	[STYLE_FLAME + 2] = BLACK_ON(COLOR_YELLOW, 216, A_NORMAL),
	[STYLE_FLAME + 3] = BLACK_ON(COLOR_YELLOW, 221, A_NORMAL),
};

bool screen__is_available(void)
{
	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
	       !text__equal(getenv("TERM") ?: "dumb", "dumb");
}

static void choose_looks(struct screen *screen)
{
	screen->has_colour = colour__is_allowed() && has_colors() && start_color() == OK &&
			     use_default_colors() == OK;
	for (int style = 0; style < NR_STYLES; style++) {
		const struct look *look = &looks[style];

		if (screen->has_colour)
			init_pair((short)(style + 1), look->foreground,
				  COLORS >= 256 ? look->background_of_256 : look->background);
		screen->attributes[style] = screen->has_colour
						    ? look->with_colour | COLOR_PAIR(style + 1)
						    : look->without_colour;
	}
}

struct error *screen__open(struct screen **opened)
{
	setlocale(LC_CTYPE, "");

	SCREEN *terminal = screen__is_available() ? newterm(NULL, stdout, stdin) : NULL;

	if (!terminal)
		return error__remedy(
			error__new("this is not a terminal that prof can draw on (TERM is %s)",
				   getenv("TERM") ?: "not set"),
			"Use --stdio.");

	struct screen *screen = NEW(struct screen);

	screen->terminal = terminal;
	screen->is_utf8 = text__equal(nl_langinfo(CODESET), "UTF-8");
	raw();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	set_escdelay(25);
	mousemask(BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	mouseinterval(0);
	choose_looks(screen);
	*opened = screen;
	return NULL;
}

void screen__delete(struct screen *screen)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen->terminal);
	strbuf__exit(&screen->plain);
	free(screen);
}

size_t screen__width(const struct screen *screen)
{
	return (size_t)getmaxx(stdscr);
}

size_t screen__height(const struct screen *screen)
{
	return (size_t)getmaxy(stdscr);
}

bool screen__has_colour(const struct screen *screen)
{
	return screen->has_colour;
}

/* Replaces each character by as many ASCII ones as it has columns, to keep the alignment. */
static void to_ascii(const char *text, struct strbuf *out)
{
	static const char *const stand_ins[] = { "…~", "│|", "▏|", "┌,", "└`", "─-", "▸+",
						 "▾-", "↑^", "↓v", "→>", "←<", "·|", "█#" };

	out->count = 0;
	for (size_t length, width; *text; text += MAX(length, 1)) {
		char stand_in = (u8)*text < 0x80 ? *text : '?';

		length = text__fit(text, 1, &width) ?: text__fit(text, 2, &width);
		array__for_each(pair, stand_ins)
			if (strncmp(text, *pair, strlen(*pair) - 1) == 0)
				stand_in = (*pair)[strlen(*pair) - 1];
		strbuf__fill(out, stand_in, width);
	}
}

void screen__draw(struct screen *screen, size_t row, struct line *line, bool is_selected)
{
	size_t start = 0;

	line__pad(line, STYLE_PLAIN, line->width);
	move((int)row, 0);
	vector__for_each(run, &line->runs) {
		AUTO_FREE char *text = xstrndup(strbuf__str(&line->text) + start, run->end - start);
		attr_t attributes = screen->attributes[is_selected ? STYLE_SELECTED : run->style];

		if (!screen->is_utf8)
			to_ascii(text, &screen->plain);
		attr_set(attributes & ~A_COLOR, (short)PAIR_NUMBER(attributes), NULL);
		addstr(screen->is_utf8 ? text : strbuf__str(&screen->plain));
		start = run->end;
	}
}

static int translate_function_key(wint_t code)
{
	static const struct {
		wint_t code;
		int key;
	} keys[] = {
		{ .code = KEY_UP, .key = KEY_ARROW_UP },
		{ .code = KEY_DOWN, .key = KEY_ARROW_DOWN },
		{ .code = KEY_LEFT, .key = KEY_ARROW_LEFT },
		{ .code = KEY_RIGHT, .key = KEY_ARROW_RIGHT },
		{ .code = KEY_PPAGE, .key = KEY_PAGE_UP },
		{ .code = KEY_NPAGE, .key = KEY_PAGE_DOWN },
		{ .code = KEY_HOME, .key = KEY_TO_START },
		{ .code = KEY_END, .key = KEY_TO_END },
		{ .code = KEY_BTAB, .key = KEY_TAB_BACK },
		{ .code = KEY_ENTER, .key = KEY_RETURN },
		{ .code = KEY_BACKSPACE, .key = KEY_ERASE },
		{ .code = KEY_F(1), .key = '?' },
	};
	MEVENT mouse;

	if (code == KEY_MOUSE && getmouse(&mouse) == OK)
		return mouse.bstate & BUTTON4_PRESSED	? KEY_WHEEL_UP
		       : mouse.bstate & BUTTON5_PRESSED ? KEY_WHEEL_DOWN
							: KEY_NOTHING;
	array__for_each(entry, keys)
		if (entry->code == code)
			return entry->key;
	return KEY_RESIZED;
}

static bool has_hung_up(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

int screen__read_key(struct screen *screen, int timeout_ms)
{
	wint_t code;

	timeout(timeout_ms);

	int kind = get_wch(&code);

	if (kind == ERR)
		return has_hung_up() ? KEY_INTERRUPT : KEY_NOTHING;
	if (kind == KEY_CODE_YES)
		return translate_function_key(code);
	switch (code) {
	case CONTROL('Z'):
		kill(0, SIGTSTP); /* ncurses puts the terminal back, and redraws afterwards */
		return KEY_RESIZED;
	case CONTROL('L'):
		clearok(stdscr, true);
		return KEY_RESIZED;
	case CONTROL('B'):
	case CONTROL('U'):
		return KEY_PAGE_UP;
	case CONTROL('F'):
	case CONTROL('D'):
		return KEY_PAGE_DOWN;
	case CONTROL('H'):
		return KEY_ERASE;
	case '\r':
		return KEY_RETURN;
	default:
		return (int)code;
	}
}
