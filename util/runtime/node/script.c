/*
 * A description holds only the start of a long source. A source never changes, so the rest is read
 * later, from wherever a text of that length and with that start can still be had.
 */
#include "util/runtime/node/script.h"

#include "util/base/file.h"
#include "util/base/pool.h"
#include "util/task/thread-memory.h"

#include <ctype.h>
#include <sys/stat.h>

#define LONGEST_SOURCE (128 * MIB)
#define BYTE_ORDER_MARK 0xfeff

enum {
	MOST_UTF8_BYTES_PER_UNIT = 3,
	LINE_SEPARATOR = 0x2028,
	PARAGRAPH_SEPARATOR = 0x2029,
};

/* A module's name is a URL. */
static char *to_path(const char *name)
{
	const char *rest = text__after(name, "file://");
	SCOPED(strbuf) path = { 0 };

	if (!rest)
		return xstrdup(*name ? name : "[eval]");
	for (; *rest; rest++) {
		if (*rest == '%' && isxdigit((u8)rest[1]) && isxdigit((u8)rest[2])) {
			strbuf__putc(&path,
				     (char)strtoul((char[]){ rest[1], rest[2], 0 }, NULL, 16));
			rest += 2;
		} else {
			strbuf__putc(&path, *rest);
		}
	}
	return xstrdup(strbuf__str(&path));
}

/* Empties the text if it is not. */
static bool is_the_source(utf16 *text, const struct description *description)
{
	const utf16 *start = &description->parts[V8_SOURCE].text;

	if (text->count != description->head.size || start->count >= text->count ||
	    (start->count && memcmp(text->data, start->data, start->count * sizeof(u16)) != 0))
		text->count = 0;
	return text->count;
}

/* node's own modules lie in its file. */
static bool read_from_library(utf16 *text, const struct runtime_process *process,
			      const struct description *description)
{
	const struct v8_piece *piece = &description->parts[V8_SOURCE].first;
	LOCK(&process->library->lock);
	const struct elf_file *file = binary__code(object__binary(process->library));

	if (file)
		utf16__add(text,
			   elf_file__bytes_at(file, piece->address - process->bias,
					      (u64)description->head.size << piece->is_wide),
			   piece->is_wide);
	return is_the_source(text, description);
}

/* If the string has been moved, its old place is reused from the start on. So that is read last. */
static bool read_from_process(utf16 *text, const struct runtime_process *process,
			      const struct description *description)
{
	const struct v8_piece *piece = &description->parts[V8_SOURCE].first;
	size_t size = (size_t)description->head.size << piece->is_wide;
	AUTO_FREE u8 *bytes = xmalloc(size);

	if (thread_memory__read(process->pid, piece->address, bytes, size) == size &&
	    thread_memory__read(process->pid, piece->address, bytes, MIN(size, piece->size)) ==
		    MIN(size, piece->size))
		utf16__add(text, cursor__over(bytes, size), piece->is_wide);
	return is_the_source(text, description);
}

static bool read_from_file(utf16 *text, const char *root, const char *file,
			   const struct description *description)
{
	AUTO_FREE char *path = format_new("%s%s", root, file);
	AUTO_FD fd = *file == '/' ? file__open_regular(path) : -1;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 || status.st_size < description->head.size ||
	    status.st_size > ((s64)description->head.size + 1) * MOST_UTF8_BYTES_PER_UNIT)
		return false;

	AUTO_FREE u8 *bytes = xmalloc((size_t)status.st_size);

	if (read(fd, bytes, (size_t)status.st_size) == status.st_size)
		utf16__add_utf8(text, cursor__over(bytes, (size_t)status.st_size));
	if (text->count > description->head.size && text->data[0] == BYTE_ORDER_MARK)
		vector__splice(text, 0, 1, 0);
	return is_the_source(text, description);
}

static bool read_whole_source(utf16 *text, const struct runtime_process *process, const char *file,
			      const struct description *description)
{
	const struct description_part *start = &description->parts[V8_SOURCE];
	AUTO_FREE char *root = format_new("/proc/%d/root", process->pid);

	if (start->text.count >= description->head.size || description->head.size > LONGEST_SOURCE)
		return false;
	return read_from_library(text, process, description) ||
	       (start->text.count && (read_from_process(text, process, description) ||
				      read_from_file(text, root, file, description) ||
				      read_from_file(text, "", file, description)));
}

static void find_lines(struct node_script *script, const utf16 *text)
{
	script->known_length = (u32)text->count;
	vector__push(&script->lines, { .start = 0 });
	for (size_t i = 0; i < text->count; i++) {
		u16 unit = text->data[i];

		if (unit == '\n' || unit == LINE_SEPARATOR || unit == PARAGRAPH_SEPARATOR ||
		    (unit == '\r' && (i + 1 == text->count || text->data[i + 1] != '\n')))
			vector__push(&script->lines, { .start = i + 1 });
	}
}

void node_script__init(struct node_script *script, const struct runtime_process *process,
		       const struct description *description)
{
	SCOPED(strbuf) name = { 0 };
	AUTO_VECTOR utf16 whole = { 0 };

	*script = (struct node_script){
		.file = to_path(utf16__to_utf8(&description->parts[V8_NAME].text, &name)),
		.line_offset = (s32)description->head.start,
	};
	find_lines(script, read_whole_source(&whole, process, script->file, description)
				   ? &whole
				   : &description->parts[V8_SOURCE].text);
}

void node_script__exit(struct node_script *script)
{
	free(script->file);
	vector__free(&script->lines);
}

u32 node_script__line(const struct node_script *script, u64 position)
{
	s64 line = (s64)vector__rank(&script->lines, start, position) + script->line_offset;

	return position <= script->known_length && line > 0 ? (u32)line : 0;
}
