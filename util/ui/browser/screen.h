/* The terminal, through ncurses. Nothing else in prof touches that. */
#pragma once

#include "util/ui/browser/line.h"

/* Keys are characters, or one of these. */
enum key {
	KEY_NOTHING = 0,
	KEY_INTERRUPT = 3,
	KEY_TAB = '\t',
	KEY_RETURN = '\n',
	KEY_ESCAPE = 27,
	KEY_ERASE = 127,
	KEY_ARROW_UP = 0x110000, /* beyond Unicode */
	KEY_ARROW_DOWN,
	KEY_ARROW_LEFT,
	KEY_ARROW_RIGHT,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
	KEY_TO_START,
	KEY_TO_END,
	KEY_WHEEL_UP,
	KEY_WHEEL_DOWN,
	KEY_TAB_BACK,
	KEY_RESIZED,
};

struct screen;

/* Whether prof is on a terminal that it can draw on. */
bool screen__is_available(void);
MUST_CHECK struct error *screen__open(struct screen **opened);
/* Gives the terminal back as it was. */
void screen__delete(struct screen *screen);

size_t screen__width(const struct screen *screen);
size_t screen__height(const struct screen *screen);
bool screen__has_colour(const struct screen *screen);
void screen__draw(struct screen *screen, size_t row, struct line *line, bool is_selected);
/* Shows what was drawn, and waits for a key. A timeout of -1 is none. Ctrl-Z is handled here. */
int screen__read_key(struct screen *screen, int timeout_ms);
