/* Text to read: the help, or a name in full. Long lines are wrapped. */
#include "util/ui/browser/view.h"

struct text_view {
	struct view base;
	const char *title;
	char *text;
	struct strlist lines;
};

static struct text_view *self_of(struct view *view)
{
	return (struct text_view *)view;
}

static void rebuild(struct view *view)
{
}

static void prepare(struct view *view, size_t height, size_t width)
{
	struct text_view *self = self_of(view);
	size_t used;

	strlist__exit(&self->lines);
	for (const char *rest = self->text; *rest; rest += *rest == '\n') {
		size_t fits = text__fit(rest, MAX(width, 4) - 2, &used),
		       length = MIN(strcspn(rest, "\n"), fits);

		vector__push(&self->lines, xstrndup(rest, length));
		rest += length;
	}
	view->count = self->lines.count;
}

static void draw_title(struct view *view, struct line *line)
{
	line__add(line, STYLE_BAR, self_of(view)->title);
}

static void draw_heading(struct view *view, struct line *line)
{
}

static void draw_line(struct view *view, size_t index, struct line *line)
{
	const char *text = self_of(view)->lines.data[index];

	line__printf(line, *text == ' ' ? STYLE_PLAIN : STYLE_STRONG, " %s", text);
}

static void release(struct view *view)
{
	strlist__exit(&self_of(view)->lines);
	free(self_of(view)->text);
	free(view);
}

struct view *text_view__new(struct model *model, const char *title, const char *text)
{
	static const struct view_operations operations = {
		.keys = "Esc back",
		.rebuild = rebuild,
		.prepare = prepare,
		.draw_title = draw_title,
		.draw_heading = draw_heading,
		.draw_line = draw_line,
		.release = release,
	};
	struct text_view *self = NEW(struct text_view);

	*self = (struct text_view){ .base = { .operations = &operations, .model = model },
				    .title = title,
				    .text = xstrdup(text) };
	return &self->base;
}
