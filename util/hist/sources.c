#include "util/hist/sources.h"

#include "util/base/clock.h"
#include "util/base/file.h"

#include <sys/stat.h>

#define LARGEST_SOURCE (256 * MIB)

enum {
	TAB_WIDTH = 8,
	LONGEST_LINE = 400
};

static char *locate(const struct source_options *options, const char *path)
{
	for (u64 i = 0; i < options->prefix_strip && *path && strchr(path + 1, '/'); i++)
		path = strchr(path + 1, '/');
	if (options->prefix)
		return format_new("%s/%s", options->prefix, path + (*path == '/'));
	return xstrdup(path + (options->prefix_strip && *path == '/'));
}

static void load(struct sources *sources, const char *recorded, u64 built_ns,
		 struct source_file *file)
{
	AUTO_FREE char *path = locate(&sources->options, recorded);
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
	    (size_t)status.st_size > LARGEST_SOURCE || !file__read(&file->text, "%s", path)) {
		strlist__add(&sources->missing, path);
		return;
	}
	if (built_ns && timespec__ns(status.st_mtim) > built_ns)
		strlist__add(&sources->newer, path);
	strbuf__putc(&file->text, '\n');
	vector__push(&file->line_starts, 0);
	vector__for_each(c, &file->text)
		if (*c == '\n')
			vector__push(&file->line_starts, (u32)vector__index(&file->text, c) + 1);
}

const struct source_file *sources__read(struct sources *sources, const char *path, u64 built_ns)
{
	if (!path)
		return NULL;

	u32 id = interner__add_str(&sources->paths, path);

	if (id == sources->files.count)
		load(sources, path, built_ns, vector__push(&sources->files, { 0 }));
	return &sources->files.data[id];
}

bool sources__line(struct sources *sources, struct source_line line, u64 built_ns,
		   struct strbuf *out)
{
	const struct source_file *file = sources__read(sources, line.file, built_ns);
	SCOPED(strbuf) plain = { 0 };

	if (!file || !line.number || line.number >= file->line_starts.count)
		return false;
	for (const char *c = file->text.data + file->line_starts.data[line.number - 1];
	     *c != '\n' && plain.count < LONGEST_LINE; c++)
		strbuf__fill(&plain, *c == '\t' ? ' ' : *c,
			     *c == '\t' ? TAB_WIDTH - plain.count % TAB_WIDTH : *c != '\r');
	text__append_printable(out, strbuf__str(&plain));
	return true;
}

static void add_note(struct strlist *notes, const struct strlist *paths, const char *what)
{
	if (paths->count == 1)
		vector__push(notes, format_new("the source file %s is %s", paths->data[0], what));
	else if (paths->count)
		vector__push(notes, format_new("%zu source files, such as %s, are %s", paths->count,
					       paths->data[0], what));
}

void sources__explain(const struct sources *sources, struct strlist *notes)
{
	add_note(notes, &sources->missing,
		 "missing: --prefix and --prefix-strip say where else to look");
	add_note(notes, &sources->newer, "newer than what ran, so the lines may not match");
}

void sources__exit(struct sources *sources)
{
	vector__for_each(file, &sources->files) {
		strbuf__exit(&file->text);
		vector__free(&file->line_starts);
	}
	vector__free(&sources->files);
	interner__exit(&sources->paths);
	strlist__exit(&sources->missing);
	strlist__exit(&sources->newer);
}
