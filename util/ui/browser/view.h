/*
 * What the browser and its views share. A view turns the model into lines; scrolling, history,
 * events and narrowing are the browser's.
 */
#pragma once

#include "util/ui/browser/model.h"
#include "util/ui/browser/screen.h"

struct browser;

struct view {
	const struct view_operations *operations;
	struct model *model;
	size_t count;	    /* of its lines */
	size_t cursor, top; /* lines */
};

/* Which of the selected events a view shows, and so which its title names. */
enum titled_events {
	TITLED_NONE,
	TITLED_FIRST,
	TITLED_ALL
};

struct view_operations {
	const char *keys; /* its main ones, as "KEY action" separated by two spaces */
	bool marks_its_own_selection;
	enum titled_events titled_events;

	/* Rebuilds the view after the model has changed, and keeps the selection. */
	void (*rebuild)(struct view *view);
	/* Makes the lines within `height` of the cursor ready, which may add to their number. */
	void (*prepare)(struct view *view, size_t height, size_t width);
	void (*draw_title)(struct view *view, struct line *line);
	void (*draw_heading)(struct view *view, struct line *line);
	void (*draw_line)(struct view *view, size_t index, struct line *line);
	/* Returns false for a key that it has no use for. May be NULL. */
	bool (*handle_key)(struct view *view, struct browser *browser, int key);
	/* The selected function, or NULL. May be NULL. */
	const struct function *(*function)(struct view *view);
	void (*release)(struct view *view);
};

/* The browser rebuilds a new view, and owns it from then on. */
void browser__push(struct browser *browser, struct view *view);
void browser__zoom_to_thread(struct browser *browser, s32 tid);
/* Shows a message until the next key. */
PRINTF(2) void browser__say(struct browser *browser, const char *format, ...);

struct view *functions_view__new(struct model *model);
struct view *threads_view__new(struct model *model);
struct view *top_down_view__new(struct model *model);
struct view *neighbours_view__new(struct model *model, const struct function *function);
struct view *flame_view__new(struct model *model);
struct view *code_view__new(struct model *model, const struct routine *routine);
struct view *text_view__new(struct model *model, const char *title, const char *text);

/* The thread of the selected row of a table, or NO_TASK. */
s32 outline_view__thread(struct view *view);
/* An inlined function is shown within the one that has its hottest copy. NULL if it has no code. */
struct view *code_view__for_function(struct model *model, const struct function *function);
