#include "util/ui/browser/line.h"

#include "util/symbol/short-name.h"
#include "util/ui/terminal.h"

void line__start(struct line *line, size_t width)
{
	line->width = width;
	line->used = line->text.count = line->runs.count = 0;
}

void line__exit(struct line *line)
{
	strbuf__exit(&line->text);
	vector__free(&line->runs);
}

void line__add(struct line *line, enum style style, const char *text)
{
	size_t width, length = text__fit(text, line__left(line), &width);

	strbuf__add(&line->text, text, length);
	line->used += width;
	vector__push(&line->runs, { .end = line->text.count, .style = style });
}

void line__printf(struct line *line, enum style style, const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(format);

	line__add(line, style, text);
}

void line__pad(struct line *line, enum style style, size_t column)
{
	if (column > line->used)
		line__printf(line, style, "%*s", (int)(MIN(column, line->width) - line->used), "");
}

void line__add_name(struct line *line, enum style style, const char *name, size_t width)
{
	SCOPED(strbuf) shorter = { 0 };

	name__shorten(name, MIN(width, line__left(line)), &shorter);
	line__add(line, style, strbuf__str(&shorter));
}

enum style style__for_share(double percent)
{
	return percent >= HOT_PERCENT	 ? STYLE_HOT
	       : percent >= WARM_PERCENT ? STYLE_WARM
	       : percent > 0		 ? STYLE_PLAIN
					 : STYLE_FAINT;
}
