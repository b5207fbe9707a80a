/*
 * The views that are rows and call trees which fold: functions, threads, top-down, and callers and
 * callees. outline-items.c lists what is open, outline-draw.c draws it, and outline.c takes keys.
 */
#pragma once

#include "util/hist/call-paths.h"
#include "util/ui/browser/view.h"

enum outline_kind {
	FUNCTIONS,
	THREADS,
	TOP_DOWN,
	NEIGHBOURS
};

/* A table's row, or a node of a tree. */
struct outline_item {
	identity id, root;	/* `root` identifies the top-level item that it is under */
	struct call_tree *tree; /* NULL in a root whose tree is not listed */
	u32 row;		/* NO_ID in a view that has no table */
	u32 node;
	u32 depth, indent;
	bool is_open, can_open;
	bool is_pending; /* an open root, whose tree is listed when it nears the screen */
};

typedef VECTOR(struct outline_item) outline_items;

struct outline {
	struct view base;
	enum outline_kind kind;
	identity subject; /* the function whose callers and callees are shown */
	char *subject_name;

	struct hist_options thread_options;
	sort_keys thread_columns, columns; /* the second are the layout's, for this event */
	struct hist_set *thread_set;
	hists_group group;
	struct listing listing;
	u32_vector rows; /* those of the listing that pass the search and the zoom */
	u32_vector widths;

	MAP(u32, struct call_tree *) trees;	   /* by row, or by their order in the view */
	struct path_finder finder;		   /* all zeroes until it is needed */
	MAP(u32, struct call_path) heaviest_paths; /* by row, as far as they were drawn */
	outline_items items;
	MAP(identity, bool) chosen; /* what the user opened or closed */
	bool opens_all;
	identity selected, selected_root;
	bool holds_selection; /* until a key is pressed, the cursor is on whatever is hottest */
};

static inline bool outline__has_table(const struct outline *self)
{
	return self->kind == FUNCTIONS || self->kind == THREADS;
}

static inline const struct hist_set *outline__set(const struct outline *self)
{
	return self->thread_set ?: self->base.model->set;
}

static inline const sort_keys *outline__columns(const struct outline *self)
{
	return self->kind == THREADS ? &self->thread_columns : &self->columns;
}

/* NULL for the root of a tree, and for a row that has no function among its keys. */
const struct function *outline__function(const struct outline *self,
					 const struct outline_item *item);
double outline__share(const struct outline *self, const struct outline_item *item);

/* Lists the items again, with the cursor on the same one, at the same height on the screen. */
void outline__relist(struct outline *self);
/* Lists the tree of an item if it is pending, and keeps the cursor on its own item. */
void outline__unfold(struct outline *self, size_t index);

void outline__measure_columns(struct outline *self);
void outline__draw_title(struct view *view, struct line *line);
void outline__draw_heading(struct view *view, struct line *line);
void outline__draw_line(struct view *view, size_t index, struct line *line);
